// Compiles XLA's LLVM modules with ptxc. docs/xla.md says where this goes in XLA's tree.
#ifndef XLA_SERVICE_GPU_LLVM_GPU_BACKEND_PTXC_BACKEND_H_
#define XLA_SERVICE_GPU_LLVM_GPU_BACKEND_PTXC_BACKEND_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "xla/stream_executor/device_description.h"
#include "xla/xla.pb.h"

namespace xla::gpu::ptxc {

// Has the signature and the meaning of nvptx::CompileToPtx, and hands over to it whatever ptxc does
// not support. The module is changed only then. Any number of threads may call it.
// `ptx_version` is 88 for PTX 8.8; without one, the PTX has the lowest that its code needs.
absl::StatusOr<std::string> CompileToPtx(
    llvm::Module* module, stream_executor::GpuComputeCapability gpu_version,
    const DebugOptions& debug_options,
    std::function<void(llvm::TargetMachine*)> configure_target = nullptr,
    std::optional<int> ptx_version = std::nullopt);

}  // namespace xla::gpu::ptxc

#endif  // XLA_SERVICE_GPU_LLVM_GPU_BACKEND_PTXC_BACKEND_H_
