// The exceptions that the library throws.

#pragma once

#include <stdexcept>

namespace meshwave {

/// The base of everything that meshwave throws. Messages say where, what, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, formula or input file is wrong. Nothing was changed.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A launch cannot be made as asked; the message names the limit. Nothing was changed.
class LaunchError : public InputError {
 public:
  using InputError::InputError;
};

/// Fields on different meshes or devices met in one operation. Nothing was changed.
class MeshMismatch : public InputError {
 public:
  using InputError::InputError;
};

/// A device is missing or has failed, or host code asked for memory that only the device reaches.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The `check` back end found a race, an access out of bounds or a read of unwritten memory.
class KernelFault : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The device has too little free memory.
class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A solution is no longer finite.
class BlowUp : public Error {
 public:
  using Error::Error;
};

/// A file could not be written or read.
class IoError : public Error {
 public:
  using Error::Error;
};

}  // namespace meshwave
