"""Calls the simulated driver through NVIDIA's own bindings."""

import ctypes

import numpy as np
from cuda.bindings import driver

import ptxc

HEADER = b".version 8.0\n.target sm_80\n.address_size 64\n"
CALLER = b""".extern .func (.reg .b32 y) scale(.reg .b32 x);
.visible .entry k(.param .u8 flag, .param .u64 at) {
    .reg .b64 p; .reg .b32 x; ld.param.u64 p, [at]; ld.b32 x, [p];
    call (x), scale, (x); st.b32 [p], x; }"""
CALLEE = b""".visible .const .b32 factor = 2;
.visible .func (.reg .b32 y) scale(.reg .b32 x) { ld.const.b32 y, [factor]; mul.lo.u32 y, x, y; }"""


def call(name, *arguments):
    status, *results = getattr(driver, name)(*arguments)
    assert status == driver.CUresult.CUDA_SUCCESS, (name, status)
    return results[0] if len(results) == 1 else results


def refusal(name, *arguments):
    return getattr(driver, name)(*arguments)[0].name.removeprefix("CUDA_ERROR_")


ptxc.simulator.load(arch="sm_86", memory=1)
call("cuInit", 0)
assert refusal("cuMemAlloc", 4) == "INVALID_CONTEXT"
assert refusal("cuDeviceGet", 1) == "INVALID_DEVICE"
attributes = driver.CUdevice_attribute
most_shared = attributes.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
assert call("cuDeviceGetAttribute", most_shared, 0) == 99 * 1024
context = call("cuCtxCreate", 0, 0)

link = call("cuLinkCreate", 0, [], [])
for text in (HEADER + CALLER, HEADER + CALLEE):
    kind = driver.CUjitInputType.CU_JIT_INPUT_PTX
    call("cuLinkAddData", link, kind, text, len(text), b"part", 0, [], [])
module = call("cuModuleLoadData", call("cuLinkComplete", link)[0])
call("cuLinkDestroy", link)
kernel = call("cuModuleGetFunction", module, b"k")
assert call("cuFuncGetParamInfo", kernel, 1) == [8, 8]
assert refusal("cuModuleGetFunction", module, b"scale") == "NOT_FOUND"
assert refusal("cuModuleLoadData", b"\x7fELF" + bytes(60)) == "NO_BINARY_FOR_GPU"
assert refusal("cuModuleLoadData", b"nonsense\0") == "INVALID_PTX"


def launch(how, address, shared_bytes=0):
    arguments = ((0, int(address)), (ctypes.c_uint8, ctypes.c_void_p))
    return how("cuLaunchKernel", kernel, *[1] * 6, shared_bytes, 0, arguments, 0)


host, buffer = np.array([5], "uint32"), call("cuMemAlloc", 4)
call("cuMemcpyHtoD", buffer, host, 4)
launch(call, buffer)
call("cuMemsetD32", call("cuModuleGetGlobal", module, b"factor")[0], 7, 1)
packed, size = np.array([0, int(buffer)], "uint64"), np.array([16], "uint64")
extra = np.array([1, packed.ctypes.data, 2, size.ctypes.data, 0], "uint64")
call("cuLaunchKernel", kernel, *[1] * 6, 0, 0, 0, extra.ctypes.data)
call("cuMemcpyDtoH", host, buffer, 4)
assert host[0] == 70
assert refusal("cuMemcpyDtoH", np.zeros(2, "uint32"), buffer, 8) == "INVALID_VALUE"
assert refusal("cuMemAlloc", 2 << 20) == "OUT_OF_MEMORY"

assert launch(refusal, host.ctypes.data) == "ILLEGAL_ADDRESS"
call("cuMemHostRegister", host.ctypes.data, 4, 0)
assert refusal("cuMemHostRegister", host.ctypes.data, 4, 0) == "HOST_MEMORY_ALREADY_REGISTERED"
assert launch(refusal, host.ctypes.data, 50_000) == "INVALID_VALUE"
limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
call("cuFuncSetAttribute", kernel, limit, 50_000)
launch(call, host.ctypes.data, 50_000)
assert host[0] == 490

# Two addresses of one piece of storage, which outlives its handle.
properties, rights = driver.CUmemAllocationProp(), driver.CUmemAccessDesc()
properties.type = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
properties.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
rights.location.type = properties.location.type
rights.flags = driver.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
storage, first = call("cuMemCreate", 256, properties, 0), call("cuMemAddressReserve", 512, 0, 0, 0)
second = int(first) + 256
assert refusal("cuMemMap", first, 512, 0, storage, 0) == "INVALID_VALUE"
for address in (first, second):
    call("cuMemMap", address, 256, 0, storage, 0)
call("cuMemRelease", storage)
assert launch(refusal, first) == "ILLEGAL_ADDRESS"
call("cuMemSetAccess", first, 512, [rights], 1)
call("cuMemsetD32", first, 3, 1)
launch(call, second)
call("cuMemcpy", host.ctypes.data, first, 4)
assert host[0] == 21
assert refusal("cuMemAddressFree", first, 512) == "INVALID_VALUE"
call("cuMemUnmap", first, 512)
assert launch(refusal, second) == "ILLEGAL_ADDRESS"
call("cuMemAddressFree", first, 512)

stream, events = call("cuStreamCreate", 0), [call("cuEventCreate", 0) for _ in range(2)]
assert refusal("cuEventElapsedTime", *events) == "INVALID_HANDLE"
for event in events:
    call("cuEventRecord", event, stream)
assert call("cuEventElapsedTime", *events) >= 0
assert refusal("cuGraphCreate", 0) == "NOT_SUPPORTED"

call("cuCtxDestroy", context)
call("cuCtxCreate", 0, 0)
assert call("cuMemGetInfo") == [1 << 20] * 2
assert refusal("cuMemFree", buffer) == "INVALID_VALUE"
assert refusal("cuStreamSynchronize", stream) == launch(refusal, 0) == "INVALID_HANDLE"
