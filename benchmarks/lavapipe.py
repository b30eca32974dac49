"""Runs compute shaders on lavapipe, Mesa's Vulkan driver for the CPU.

Needs PyPI's `vulkan`, Debian's libvulkan1, and shaderc to make the SPIR-V.
`$VK_ICD_FILENAMES` must name lavapipe's `lvp_icd.*.json` if there are other drivers.
"""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import vulkan as vk
from numpy.typing import NDArray

STORAGE, COMPUTE = vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, vk.VK_SHADER_STAGE_COMPUTE_BIT
TRANSFERS = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
USAGE = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | TRANSFERS

vk._vulkan._weakkey_dict = {}  # The binding would free nested arrays while they are still in use.


def spirv(shaderc: Path, path: Path, macros: Sequence[str]) -> bytes:
    command = [shaderc, "--target-env=vulkan1.2", "-O", *[f"-D{each}" for each in macros]]
    return subprocess.run([*command, path, "-o", "-"], stdout=subprocess.PIPE, check=True).stdout


class Device:
    """The first Vulkan device, with all its features on. It frees nothing."""

    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        physical = vk.vkEnumeratePhysicalDevices(instance)[0]
        self.name = vk.vkGetPhysicalDeviceProperties(physical).deviceName
        features = vk.VkPhysicalDeviceLineRasterizationFeaturesEXT()
        features = vk.VkPhysicalDeviceVulkan13Features(pNext=features)
        features = vk.VkPhysicalDeviceVulkan12Features(pNext=features)
        features = vk.VkPhysicalDeviceVulkan11Features(pNext=features)
        features = vk.VkPhysicalDeviceFeatures2(pNext=features)
        vk.lib.vkGetPhysicalDeviceFeatures2(physical, vk.ffi.addressof(features))
        queues = [vk.VkDeviceQueueCreateInfo(queueCount=1, pQueuePriorities=[1.0])]
        description = vk.VkDeviceCreateInfo(
            pNext=features,
            pQueueCreateInfos=queues,
            ppEnabledExtensionNames=["VK_EXT_line_rasterization"],
        )
        self.handle = vk.vkCreateDevice(physical, description, None)
        self.queue = vk.vkGetDeviceQueue(self.handle, 0, 0)

    def create(self, kind: str, **fields: Any) -> Any:
        """Call `vkCreateKind` with a `VkKindCreateInfo` of these fields."""
        description = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        return getattr(vk, f"vkCreate{kind}")(self.handle, description, None)

    def allocate(self, size: int) -> Any:
        return vk.vkAllocateMemory(self.handle, vk.VkMemoryAllocateInfo(allocationSize=size), None)

    def buffer(self, array: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        """A buffer with a copy of the array, and that copy. All lavapipe's memory is the host's."""
        buffer = self.create("Buffer", size=array.nbytes, usage=USAGE)
        memory = self.allocate(vk.vkGetBufferMemoryRequirements(self.handle, buffer).size)
        vk.vkBindBufferMemory(self.handle, buffer, memory, 0)
        mapped = vk.vkMapMemory(self.handle, memory, 0, array.nbytes, 0)
        copy = np.frombuffer(mapped, array.dtype).reshape(array.shape)
        copy[...] = array
        return buffer, copy

    def upload(self, array: NDArray[Any], descriptors: Any, binding: int) -> NDArray[Any]:
        """Bind a copy of the array, and return it."""
        buffer, copy = self.buffer(array)
        write = vk.VkWriteDescriptorSet(
            dstSet=descriptors,
            dstBinding=binding,
            descriptorCount=1,
            descriptorType=STORAGE,
            pBufferInfo=[vk.VkDescriptorBufferInfo(buffer, 0, array.nbytes)],
        )
        vk.vkUpdateDescriptorSets(self.handle, 1, [write], 0, None)
        return copy

    def stage(self, kind: int, code: bytes, constants: Any = None) -> Any:
        module = self.create("ShaderModule", codeSize=len(code), pCode=code)
        return vk.VkPipelineShaderStageCreateInfo(
            stage=kind, module=module, pName="main", pSpecializationInfo=constants
        )

    def layout(self, kinds: Sequence[tuple[int, int]], stages: int, push: int) -> tuple[Any, Any]:
        """A pipeline's layout and its one set. Each binding has a type and a count."""
        bindings = [vk.VkDescriptorSetLayoutBinding(n, *x, stages) for n, x in enumerate(kinds)]
        sets = [self.create("DescriptorSetLayout", pBindings=bindings)]
        ranges = [vk.VkPushConstantRange(stages, 0, push)]
        layout = self.create("PipelineLayout", pSetLayouts=sets, pPushConstantRanges=ranges)
        sizes = [vk.VkDescriptorPoolSize(*each) for each in kinds]
        pool = self.create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
        request = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=sets)
        return layout, vk.vkAllocateDescriptorSets(self.handle, request)[0]

    def record(self, fill: Callable[[Any], object]) -> Callable[[], None]:
        """A function that runs the commands which `fill` records, and waits for them."""
        pool = self.create("CommandPool")
        request = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.handle, request)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        fill(commands)
        vk.vkEndCommandBuffer(commands)
        submission = [vk.VkSubmitInfo(pCommandBuffers=[commands])]

        def run() -> None:
            vk.vkQueueSubmit(self.queue, 1, submission, None)
            vk.vkQueueWaitIdle(self.queue)

        return run

    def pipeline(self, code: bytes, constants: Mapping[int, int], layout: Any) -> Any:
        entries = [vk.VkSpecializationMapEntry(key, 4 * n, 4) for n, key in enumerate(constants)]
        data = vk.ffi.new("uint32_t[]", [*constants.values(), 0])
        chosen = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=4 * len(entries), pData=data)
        stage = self.stage(COMPUTE, code, chosen)
        description = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        return vk.vkCreateComputePipelines(self.handle, None, 1, [description], None)[0]

    def prepare(
        self,
        code: bytes,
        constants: Mapping[int, int],
        groups: Sequence[int],
        push_constants: bytes,
        arrays: Sequence[NDArray[Any]],
    ) -> tuple[Callable[[], None], list[NDArray[Any]]]:
        """A function that runs one dispatch, and the copies of the arrays that it works on."""
        kinds = [(STORAGE, 1)] * len(arrays)
        layout, descriptors = self.layout(kinds, COMPUTE, len(push_constants))
        copies = [self.upload(array, descriptors, n) for n, array in enumerate(arrays)]

        def dispatch(commands: Any) -> None:
            point, data = vk.VK_PIPELINE_BIND_POINT_COMPUTE, vk.ffi.from_buffer(push_constants)
            vk.vkCmdBindPipeline(commands, point, self.pipeline(code, constants, layout))
            vk.vkCmdBindDescriptorSets(commands, point, layout, 0, 1, [descriptors], 0, None)
            vk.vkCmdPushConstants(commands, layout, COMPUTE, 0, len(push_constants), data)
            vk.vkCmdDispatch(commands, *groups)

        return self.record(dispatch), copies
