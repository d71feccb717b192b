// Stands in for the XLA headers that the adapter includes, and for Abseil's log: the declarations
// it uses, and no more. CMakeLists.txt makes each of those headers include this one.
#pragma once

#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#define VLOG(level) std::cerr

namespace stream_executor {

struct CudaComputeCapability {
  int major, minor;
  bool accelerated;
};

struct GpuComputeCapability {
  CudaComputeCapability cuda;
  const CudaComputeCapability* cuda_compute_capability() const { return &cuda; }
};

struct SemanticVersion {
  SemanticVersion(unsigned, unsigned, unsigned) {}
};

}  // namespace stream_executor

namespace xla {

struct DebugOptions {
  std::string cuda_data_dir;
  bool ftz = false;
  std::map<std::string, std::string> extra_options;

  const std::string& xla_gpu_cuda_data_dir() const { return cuda_data_dir; }
  bool xla_gpu_ftz() const { return ftz; }
  bool xla_gpu_dump_llvmir() const { return false; }
  int xla_backend_optimization_level() const { return 3; }
  const auto& xla_backend_extra_options() const { return extra_options; }
};

namespace llvm_ir {

inline std::vector<std::string> ExtractXlaBackendExtraOptions(
    const std::map<std::string, std::string>& options) {
  std::vector<std::string> names;
  for (const auto& option : options) names.push_back(option.first);
  return names;
}

}  // namespace llvm_ir

namespace gpu::nvptx {

inline std::string GetSmName(stream_executor::CudaComputeCapability capability,
                             std::optional<stream_executor::SemanticVersion>) {
  return absl::StrCat("sm_", capability.major, capability.minor, capability.accelerated ? "a" : "");
}

inline std::string LibDevicePath(absl::string_view cuda_data_dir) {
  return absl::StrCat(cuda_data_dir, "/nvvm/libdevice/libdevice.10.bc");
}

// Marks the fall back to LLVM.
inline absl::StatusOr<std::string> CompileToPtx(llvm::Module*, stream_executor::GpuComputeCapability,
                                                const DebugOptions&,
                                                std::function<void(llvm::TargetMachine*)>,
                                                std::optional<int>) {
  return "// left to LLVM\n";
}

}  // namespace gpu::nvptx
}  // namespace xla
