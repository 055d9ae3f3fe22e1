"""Read what Huawei's tools print: npu-smi's devices, and the profilers' launches."""
