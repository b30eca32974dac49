"""Checks our SPIR-V with Khronos's validator, and against shaderc's on a Vulkan driver."""
