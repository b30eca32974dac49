"""Draws on a Vulkan device. The shaders here make a quad with textures of several kinds."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import vulkan as vk
from numpy.typing import NDArray

from benchmarks.lavapipe import Device

VERTEX = """#version 450
layout(binding = 0, row_major) readonly buffer Scene { mat4 view; mat3x2 warp; bool tilted; };
layout(location = 1) out Surface { vec3 at; flat int corner; } surface;
void main() {
    vec2 p = vec2[](vec2(-1, -1), vec2(1, -1), vec2(-1, 1), vec2(1, 1))[gl_VertexIndex];
    surface.at = vec3(warp * vec3(p, 1), p.x * 0.4 + 0.5);
    surface.corner = gl_VertexIndex;
    gl_Position = tilted ? view * vec4(p, 0, 1) : vec4(p, 0, 1);
}"""
FRAGMENT = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 1) uniform sampler2D flats[2];
layout(binding = 2) uniform sampler2DArray layers;
layout(binding = 3) uniform samplerCube cube;
layout(binding = 4) uniform sampler2DShadow depths;
layout(binding = 5) uniform texture2D plain;
layout(binding = 6) uniform sampler smoothly;
layout(location = 1) in Surface { vec3 at; flat int corner; };
layout(location = 0) out vec4 colour;
vec4 blurred(sampler2D image) {
    vec4 sum = vec4(0);
    for (int i = 0; i < 8; i++) {
        vec4 texel = textureLod(image, at.xy + float(i) / 16.0, 0.0);
        if (texel.a < 0.3) continue;
        if (texel.r > 0.7) return sum;
        sum += texel;
    }
    if (sum.g > 2.5) discard;
    return sum;
}
void main() { vec2 uv = at.xy; colour = vec4(COLOUR); }"""
COLOURS = [
    "texture(flats[1], uv)", "texture(flats[0], uv, 1.5).wzyx", "textureLod(flats[0], uv, at.z)",
    "textureGrad(flats[0], uv, dFdy(uv * uv), dFdxFine(uv) * 3.0)", "textureProj(flats[0], at)",
    "textureOffset(flats[0], uv, ivec2(2, -3))", "textureProjLod(flats[0], at.xyxz, 1.0)",
    "textureProjGradOffset(flats[0], at, uv / 8.0, uv.yx / 8.0, ivec2(1))",
    "texelFetch(flats[0], ivec2(gl_FragCoord.xy) & 7, 1)", "textureGather(flats[1], uv, 2)",
    "texelFetchOffset(layers, ivec3(ivec2(gl_FragCoord.xy) & 7, corner), 0, ivec2(3))",
    "textureGatherOffset(flats[0], uv, ivec2(corner, 1))",
    "textureGatherOffsets(flats[0], uv, ivec2[](ivec2(0), ivec2(1), ivec2(-2, 3), ivec2(4, 0)))",
    "textureQueryLod(flats[0], uv), textureSize(layers, 1).yz * textureQueryLevels(cube)",
    "texture(layers, at * 5.0)", "texture(cube, at - 0.5)", "texture(depths, at)",
    "textureProj(depths, vec4(at, 0.75))", "textureGather(depths, uv, at.z)",
    "texture(sampler2D(plain, smoothly), uv)", "blurred(flats[1])",
    "textureLod(flats[nonuniformEXT(int(gl_FragCoord.x) & 1)], uv, 0.0)",
    "interpolateAtOffset(at, vec2(0.25, -0.25)).zx, fwidth(uv * uv) * 8.0",
]  # fmt: skip
SIZE, SIDE, LEVELS, LAYERS = 64, 32, 3, 6
TARGET_LAYERS = 2
VIEWPORTS = [(0, 0, SIZE, SIZE), (8, 4, 48, 40)]
STAGE_BITS = {"vert": 1, "tesc": 2, "tese": 4, "geom": 8, "frag": 16}
TOPOLOGIES = [
    "points", "lines", "line_strip", "triangles", "triangle_strip", "triangle_fan",
    "lines_adjacency", "line_strip_adjacency", "triangles_adjacency", "triangle_strip_adjacency",
    "patches",
]  # fmt: skip
COLOUR, DEPTH = vk.VK_FORMAT_R32G32B32A32_SFLOAT, vk.VK_FORMAT_D32_SFLOAT
GENERAL, STAGES = vk.VK_IMAGE_LAYOUT_GENERAL, vk.VK_SHADER_STAGE_ALL_GRAPHICS
COMBINED = vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
VIEW = [[1, 0.1, 0, 0], [0, 1, 0, 0.1], [0, 0, 0, 0.5], [0.3, 0.5, 0, 1.2]]
WARP = [[1.5, 0.2, 0.5, 0], [-0.3, 1.1, 0.5, 0]]


class Scene:
    """Random textures, and a target to draw on. lavapipe needs no transitions between layouts."""

    def __init__(self, device: Device) -> None:
        self.device = device
        random, create = np.random.default_rng(0), device.create
        colours = self.image(COLOUR, SIDE, LEVELS, LAYERS, vk.VK_IMAGE_USAGE_SAMPLED_BIT)
        depths = self.image(DEPTH, SIDE, 1, 1, vk.VK_IMAGE_USAGE_SAMPLED_BIT)
        for level in range(LEVELS):
            side = SIDE >> level
            self.fill(colours, 1, level, random.random((LAYERS, side, side, 4), "f4"))
        self.fill(depths, 2, 0, random.random((1, SIDE, SIDE), "f4"))
        filters = {"magFilter": 1, "minFilter": 1, "mipmapMode": 1, "maxLod": LEVELS}
        smooth = create("Sampler", **filters)
        comparing = create("Sampler", **filters, compareEnable=1, compareOp=vk.VK_COMPARE_OP_LESS)
        flats = [self.view(colours, vk.VK_IMAGE_VIEW_TYPE_2D, LEVELS, n, 1) for n in (0, 1)]
        layers = self.view(colours, vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY, LEVELS, 0, LAYERS)
        cube = self.view(colours, vk.VK_IMAGE_VIEW_TYPE_CUBE, LEVELS, 0, LAYERS)
        shadow = self.view(depths, vk.VK_IMAGE_VIEW_TYPE_2D, 1, 0, 1, DEPTH)
        self.bind([
            (COMBINED, smooth, flats), (COMBINED, smooth, [layers]), (COMBINED, smooth, [cube]),
            (COMBINED, comparing, [shadow]), (vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, None, flats[:1]),
            (vk.VK_DESCRIPTOR_TYPE_SAMPLER, smooth, [None]),
        ])  # fmt: skip
        self.target = self.image(
            COLOUR, SIZE, 1, TARGET_LAYERS, vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
        )
        clear = vk.VK_ATTACHMENT_LOAD_OP_CLEAR
        only = vk.VkAttachmentDescription(
            format=COLOUR, samples=1, loadOp=clear, finalLayout=GENERAL
        )
        subpass = vk.VkSubpassDescription(pColorAttachments=[vk.VkAttachmentReference(0, GENERAL)])
        self.render_pass = create("RenderPass", pAttachments=[only], pSubpasses=[subpass])
        views = [self.view(self.target, vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY, 1, 0, TARGET_LAYERS)]
        sizes = {"width": SIZE, "height": SIZE, "layers": TARGET_LAYERS}
        self.frame = create("Framebuffer", renderPass=self.render_pass, pAttachments=views, **sizes)

    def image(self, format: int, side: int, levels: int, layers: int, usage: int) -> Any:
        handle = self.device.handle
        image = self.device.create(
            "Image",
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * (layers == LAYERS),
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=format,
            extent=vk.VkExtent3D(side, side, 1),
            mipLevels=levels,
            arrayLayers=layers,
            samples=1,
            usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        size = vk.vkGetImageMemoryRequirements(handle, image).size
        vk.vkBindImageMemory(handle, image, self.device.allocate(size), 0)
        return image

    def view(
        self, image: Any, kind: int, levels: int, first: int, layers: int, format: int = COLOUR
    ) -> Any:
        part = vk.VkImageSubresourceRange(1 + (format == DEPTH), 0, levels, first, layers)
        fields = {"image": image, "viewType": kind, "format": format, "subresourceRange": part}
        return self.device.create("ImageView", **fields)

    def fill(self, image: Any, aspect: int, level: int, texels: NDArray[Any]) -> None:
        buffer, region = self.device.buffer(texels)[0], _region(aspect, level, *texels.shape[:2])
        self.device.record(
            lambda commands: vk.vkCmdCopyBufferToImage(
                commands, buffer, image, GENERAL, 1, [region]
            )
        )()

    def bind(self, images: list[tuple[int, Any, list[Any]]]) -> None:
        """Each binding after the first has a type of descriptor, a sampler and its views."""
        kinds = [(vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1), *[(x[0], len(x[2])) for x in images]]
        self.layout, self.descriptors = self.device.layout(kinds, STAGES, 4)
        self.device.upload(np.array([*VIEW, *WARP, [1] * 4], "f4"), self.descriptors, 0)
        for binding, (kind, sampler, views) in enumerate(images, 1):
            write = vk.VkWriteDescriptorSet(
                dstSet=self.descriptors,
                dstBinding=binding,
                descriptorCount=len(views),
                descriptorType=kind,
                pImageInfo=[vk.VkDescriptorImageInfo(sampler, view, GENERAL) for view in views],
            )
            vk.vkUpdateDescriptorSets(self.device.handle, 1, [write], 0, None)

    def draw(
        self, modules: Mapping[str, bytes], mode: str, count: int, patch_vertices: int = 3
    ) -> NDArray[np.float32]:
        """The picture, as [layer][y][x][rgba]. `modules` are by stage. Fragments add up."""
        device, area = self.device, vk.VkRect2D(vk.VkOffset2D(0, 0), vk.VkExtent2D(SIZE, SIZE))
        viewports, topology = [vk.VkViewport(*x, 0, 1) for x in VIEWPORTS], TOPOLOGIES.index(mode)
        thin = vk.VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT  # OpenGL's rule, which glslc follows.
        lines = vk.VkPipelineRasterizationLineStateCreateInfoEXT(lineRasterizationMode=thin)
        ones = {f"{x}{y}BlendFactor": 1 for x in ("src", "dst") for y in ("Color", "Alpha")}
        adding = vk.VkPipelineColorBlendAttachmentState(blendEnable=1, colorWriteMask=15, **ones)
        description = vk.VkGraphicsPipelineCreateInfo(
            pStages=[device.stage(STAGE_BITS[stage], code) for stage, code in modules.items()],
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=topology),
            pTessellationState=vk.VkPipelineTessellationStateCreateInfo(
                patchControlPoints=patch_vertices
            ),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(
                pViewports=viewports, pScissors=[area] * len(viewports)
            ),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(pNext=lines, lineWidth=1),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(pAttachments=[adding]),
            layout=self.layout,
            renderPass=self.render_pass,
        )
        [pipeline] = vk.vkCreateGraphicsPipelines(device.handle, None, 1, [description], None)
        black = [vk.VkClearValue(color=vk.VkClearColorValue(float32=[0] * 4))]
        start = vk.VkRenderPassBeginInfo(
            renderPass=self.render_pass, framebuffer=self.frame, renderArea=area, pClearValues=black
        )

        def record(commands: Any) -> None:
            point, sets = vk.VK_PIPELINE_BIND_POINT_GRAPHICS, [self.descriptors]
            vk.vkCmdBeginRenderPass(commands, start, 0)
            vk.vkCmdBindPipeline(commands, point, pipeline)
            vk.vkCmdBindDescriptorSets(commands, point, self.layout, 0, 1, sets, 0, None)
            vk.vkCmdDraw(commands, count, 1, 0, 0)
            vk.vkCmdEndRenderPass(commands)

        device.record(record)()
        buffer, pixels = device.buffer(np.zeros((TARGET_LAYERS, SIZE, SIZE, 4), "f4"))
        copy = self.target, GENERAL, buffer, 1, [_region(1, 0, TARGET_LAYERS, SIZE)]
        device.record(lambda commands: vk.vkCmdCopyImageToBuffer(commands, *copy))()
        return pixels


def _region(aspect: int, level: int, layers: int, side: int) -> Any:
    part = vk.VkImageSubresourceLayers(aspect, level, 0, layers)
    return vk.VkBufferImageCopy(imageSubresource=part, imageExtent=vk.VkExtent3D(side, side, 1))


scene = cache(Scene)
