"""The numbers of the opcodes and enumerants that the writer uses, from Khronos's SPIR-V grammar."""

from functools import cache

_NUMBERS = {
    "Op": """
        Source=3 Name=5 MemberName=6 String=7 Line=8 Extension=10 ExtInstImport=11 ExtInst=12
        MemoryModel=14 EntryPoint=15 ExecutionMode=16 Capability=17 TypeVoid=19 TypeBool=20
        TypeInt=21 TypeFloat=22 TypeVector=23 TypeMatrix=24 TypeImage=25 TypeSampler=26
        TypeSampledImage=27 TypeArray=28 TypeRuntimeArray=29 TypeStruct=30 TypePointer=32
        TypeFunction=33 TypeForwardPointer=39 ConstantTrue=41 ConstantFalse=42 Constant=43
        ConstantComposite=44 ConstantNull=46 SpecConstantTrue=48 SpecConstantFalse=49
        SpecConstant=50 SpecConstantComposite=51 SpecConstantOp=52 Function=54 FunctionEnd=56
        Variable=59 ImageTexelPointer=60 Load=61 Store=62 AccessChain=65 ArrayLength=68
        Decorate=71 MemberDecorate=72 VectorShuffle=79 CompositeConstruct=80 CompositeExtract=81
        CopyObject=83 Transpose=84 SampledImage=86 ImageSampleImplicitLod=87
        ImageSampleExplicitLod=88 ImageSampleDrefImplicitLod=89 ImageSampleDrefExplicitLod=90
        ImageSampleProjImplicitLod=91 ImageSampleProjExplicitLod=92
        ImageSampleProjDrefImplicitLod=93 ImageSampleProjDrefExplicitLod=94 ImageFetch=95
        ImageGather=96 ImageDrefGather=97 ImageRead=98 ImageWrite=99 Image=100
        ImageQuerySizeLod=103 ImageQuerySize=104 ImageQueryLod=105 ImageQueryLevels=106
        ImageQuerySamples=107 ConvertFToU=109 ConvertFToS=110 ConvertSToF=111 ConvertUToF=112
        UConvert=113 SConvert=114 FConvert=115 ConvertPtrToU=117 ConvertUToPtr=120 Bitcast=124
        SNegate=126 FNegate=127 IAdd=128 FAdd=129 ISub=130 FSub=131 IMul=132 FMul=133 UDiv=134
        SDiv=135 FDiv=136 UMod=137 SRem=138 FMod=141 VectorTimesScalar=142 VectorTimesMatrix=144
        MatrixTimesVector=145 MatrixTimesMatrix=146 OuterProduct=147 Dot=148 IAddCarry=149
        ISubBorrow=150 UMulExtended=151 SMulExtended=152 Any=154 All=155 IsNan=156 IsInf=157
        LogicalEqual=164 LogicalNotEqual=165 LogicalOr=166 LogicalAnd=167 LogicalNot=168
        Select=169 IEqual=170 INotEqual=171 UGreaterThan=172 SGreaterThan=173
        UGreaterThanEqual=174 SGreaterThanEqual=175 ULessThan=176 SLessThan=177
        ULessThanEqual=178 SLessThanEqual=179 FOrdEqual=180 FUnordNotEqual=183 FOrdLessThan=184
        FOrdGreaterThan=186 FOrdLessThanEqual=188 FOrdGreaterThanEqual=190 ShiftRightLogical=194
        ShiftRightArithmetic=195 ShiftLeftLogical=196 BitwiseOr=197 BitwiseXor=198 BitwiseAnd=199
        Not=200 BitFieldInsert=201 BitFieldSExtract=202 BitFieldUExtract=203 BitReverse=204
        BitCount=205 DPdx=207 DPdy=208 Fwidth=209 DPdxFine=210 DPdyFine=211 FwidthFine=212
        DPdxCoarse=213 DPdyCoarse=214 FwidthCoarse=215 EmitVertex=218 EndPrimitive=219
        EmitStreamVertex=220 EndStreamPrimitive=221 ControlBarrier=224 MemoryBarrier=225
        AtomicLoad=227 AtomicStore=228 AtomicExchange=229 AtomicCompareExchange=230
        AtomicIIncrement=232 AtomicIDecrement=233 AtomicIAdd=234 AtomicISub=235 AtomicSMin=236
        AtomicUMin=237 AtomicSMax=238 AtomicUMax=239 AtomicAnd=240 AtomicOr=241 AtomicXor=242
        Phi=245 LoopMerge=246 SelectionMerge=247 Label=248 Branch=249 BranchConditional=250
        Kill=252 Return=253 Unreachable=255 GroupNonUniformElect=333 GroupNonUniformAll=334
        GroupNonUniformAny=335 GroupNonUniformAllEqual=336 GroupNonUniformBroadcast=337
        GroupNonUniformBroadcastFirst=338 GroupNonUniformBallot=339
        GroupNonUniformInverseBallot=340 GroupNonUniformBallotBitExtract=341
        GroupNonUniformBallotBitCount=342 GroupNonUniformBallotFindLSB=343
        GroupNonUniformBallotFindMSB=344 GroupNonUniformShuffle=345 GroupNonUniformShuffleXor=346
        GroupNonUniformShuffleUp=347 GroupNonUniformShuffleDown=348 GroupNonUniformIAdd=349
        GroupNonUniformFAdd=350 GroupNonUniformIMul=351 GroupNonUniformFMul=352
        GroupNonUniformSMin=353 GroupNonUniformUMin=354 GroupNonUniformFMin=355
        GroupNonUniformSMax=356 GroupNonUniformUMax=357 GroupNonUniformFMax=358
        GroupNonUniformBitwiseAnd=359 GroupNonUniformBitwiseOr=360 GroupNonUniformBitwiseXor=361
        GroupNonUniformLogicalAnd=362 GroupNonUniformLogicalOr=363 GroupNonUniformLogicalXor=364
        GroupNonUniformQuadBroadcast=365 GroupNonUniformQuadSwap=366 TerminateInvocation=4416
        SubgroupBallotKHR=4421 SubgroupFirstInvocationKHR=4422 SubgroupAllKHR=4428
        SubgroupAnyKHR=4429 SubgroupAllEqualKHR=4430 GroupNonUniformRotateKHR=4431
        SubgroupReadInvocationKHR=4432 SDot=4450 UDot=4451 SUDot=4452 SDotAccSat=4453
        UDotAccSat=4454 SUDotAccSat=4455 ReadClockKHR=5056 DemoteToHelperInvocation=5380
        IsHelperInvocationEXT=5381 AtomicFMinEXT=5614 AtomicFMaxEXT=5615 AtomicFAddEXT=6035""",
    "GLSL.std.450": """
        RoundEven=2 Trunc=3 FAbs=4 SAbs=5 FSign=6 SSign=7 Floor=8 Ceil=9 Fract=10 Radians=11
        Degrees=12 Sin=13 Cos=14 Tan=15 Asin=16 Acos=17 Atan=18 Sinh=19 Cosh=20 Tanh=21 Asinh=22
        Acosh=23 Atanh=24 Atan2=25 Pow=26 Exp=27 Log=28 Exp2=29 Log2=30 Sqrt=31 InverseSqrt=32
        Determinant=33 MatrixInverse=34 ModfStruct=36 FMin=37 UMin=38 SMin=39 FMax=40 UMax=41
        SMax=42 FClamp=43 UClamp=44 SClamp=45 FMix=46 Step=48 SmoothStep=49 Fma=50 FrexpStruct=52
        Ldexp=53 PackSnorm4x8=54 PackUnorm4x8=55 PackSnorm2x16=56 PackUnorm2x16=57
        PackHalf2x16=58 UnpackSnorm2x16=60 UnpackUnorm2x16=61 UnpackHalf2x16=62 UnpackSnorm4x8=63
        UnpackUnorm4x8=64 Length=66 Distance=67 Cross=68 Normalize=69 FaceForward=70 Reflect=71
        Refract=72 FindILsb=73 FindSMsb=74 FindUMsb=75 InterpolateAtCentroid=76
        InterpolateAtSample=77 InterpolateAtOffset=78 NMin=79 NMax=80""",
    "Capability": """
        Shader=1 Geometry=2 Float16=9 Float64=10 Int64=11 Int64Atomics=12 AtomicStorage=21
        Int16=22 ImageGatherExtended=25 StorageImageMultisample=27 ClipDistance=32
        CullDistance=33 ImageCubeArray=34 SampleRateShading=35 ImageRect=36 SampledRect=37
        InputAttachment=40 Tessellation=3 TessellationPointSize=23 GeometryPointSize=24
        GeometryStreams=54 MultiView=4439 ShaderViewportIndexLayerEXT=5254
        Int8=39 Sampled1D=43 Image1D=44 SampledCubeArray=45 SampledBuffer=46 ImageBuffer=47
        ImageMSArray=48 StorageImageExtendedFormats=49 ImageQuery=50 DerivativeControl=51
        InterpolationFunction=52 TransformFeedback=53 StorageImageReadWithoutFormat=55
        StorageImageWriteWithoutFormat=56 MultiViewport=57 GroupNonUniform=61
        GroupNonUniformVote=62 GroupNonUniformArithmetic=63 GroupNonUniformBallot=64
        GroupNonUniformShuffle=65 GroupNonUniformShuffleRelative=66 GroupNonUniformClustered=67
        GroupNonUniformQuad=68 SubgroupBallotKHR=4423 DrawParameters=4427
        WorkgroupMemoryExplicitLayoutKHR=4428 WorkgroupMemoryExplicitLayout8BitAccessKHR=4429
        WorkgroupMemoryExplicitLayout16BitAccessKHR=4430 SubgroupVoteKHR=4431
        StorageBuffer16BitAccess=4433 UniformAndStorageBuffer16BitAccess=4434
        StoragePushConstant16=4435 StorageInputOutput16=4436 AtomicStorageOps=4445
        StorageBuffer8BitAccess=4448 UniformAndStorageBuffer8BitAccess=4449
        StoragePushConstant8=4450 ShaderClockKHR=5055 ShaderNonUniform=5301
        RuntimeDescriptorArray=5302 UniformBufferArrayNonUniformIndexing=5306
        SampledImageArrayNonUniformIndexing=5307 StorageBufferArrayNonUniformIndexing=5308
        StorageImageArrayNonUniformIndexing=5309 UniformTexelBufferArrayNonUniformIndexing=5311
        StorageTexelBufferArrayNonUniformIndexing=5312 PhysicalStorageBufferAddresses=5347
        DemoteToHelperInvocation=5379 AtomicFloat32MinMaxEXT=5612 AtomicFloat64MinMaxEXT=5613
        AtomicFloat16MinMaxEXT=5616 DotProductInputAll=6016 DotProductInput4x8Bit=6017
        DotProductInput4x8BitPacked=6018 DotProduct=6019 GroupNonUniformRotateKHR=6026
        AtomicFloat32AddEXT=6033 AtomicFloat64AddEXT=6034 AtomicFloat16AddEXT=6095""",
    "Decoration": """
        RelaxedPrecision=0 SpecId=1 Block=2 BufferBlock=3 RowMajor=4 ColMajor=5 ArrayStride=6
        MatrixStride=7 BuiltIn=11 NoPerspective=13 Flat=14 Centroid=16 Sample=17 Invariant=18
        Restrict=19 Aliased=20 Volatile=21 Constant=22 Coherent=23 NonWritable=24 NonReadable=25
        Uniform=26 Location=30 Component=31 Index=32 Binding=33 DescriptorSet=34 Offset=35
        XfbBuffer=36 XfbStride=37 NoContraction=42 InputAttachmentIndex=43 NonUniform=5300
        Patch=15 Stream=29 AliasedPointer=5356""",
    "BuiltIn": """
        Position=0 PointSize=1 ClipDistance=3 CullDistance=4 VertexId=5 InstanceId=6
        PrimitiveId=7 InvocationId=8 Layer=9 ViewportIndex=10 TessLevelOuter=11 TessLevelInner=12
        TessCoord=13 PatchVertices=14 FragCoord=15 PointCoord=16 FrontFacing=17 SampleId=18
        SamplePosition=19 SampleMask=20 FragDepth=22 HelperInvocation=23 NumWorkgroups=24
        WorkgroupSize=25 WorkgroupId=26 LocalInvocationId=27 GlobalInvocationId=28
        LocalInvocationIndex=29 SubgroupSize=36 NumSubgroups=38 SubgroupId=40
        SubgroupLocalInvocationId=41 VertexIndex=42 InstanceIndex=43 SubgroupEqMask=4416
        SubgroupGeMask=4417 SubgroupGtMask=4418 SubgroupLeMask=4419 SubgroupLtMask=4420
        BaseVertex=4424 BaseInstance=4425 DrawIndex=4426 ViewIndex=4440""",
    "StorageClass": """
        UniformConstant=0 Input=1 Uniform=2 Output=3 Workgroup=4 Private=6 Function=7
        PushConstant=9 AtomicCounter=10 Image=11 StorageBuffer=12 PhysicalStorageBuffer=5349""",
    "ExecutionModel": """
        Vertex=0 TessellationControl=1 TessellationEvaluation=2 Geometry=3 Fragment=4
        GLCompute=5""",
    "ExecutionMode": """
        PixelCenterInteger=6 OriginUpperLeft=7 OriginLowerLeft=8 EarlyFragmentTests=9 Xfb=11
        DepthReplacing=12 DepthGreater=14 DepthLess=15 DepthUnchanged=16 LocalSize=17
        Invocations=0 SpacingEqual=1 SpacingFractionalEven=2 SpacingFractionalOdd=3 VertexOrderCw=4
        VertexOrderCcw=5 PointMode=10 InputPoints=19 InputLines=20 InputLinesAdjacency=21
        Triangles=22 InputTrianglesAdjacency=23 Quads=24 Isolines=25 OutputVertices=26
        OutputPoints=27 OutputLineStrip=28 OutputTriangleStrip=29""",
    "AddressingModel": "Logical=0 PhysicalStorageBuffer64=5348",
    "MemoryModel": "GLSL450=1 Vulkan=3",
    "SourceLanguage": "Unknown=0 ESSL=1 GLSL=2",
    "Dim": "1D=0 2D=1 3D=2 Cube=3 Rect=4 Buffer=5 SubpassData=6",
    "ImageFormat": """
        Unknown=0 Rgba32f=1 Rgba16f=2 R32f=3 Rgba8=4 Rgba8Snorm=5 Rg32f=6 Rg16f=7 R11fG11fB10f=8
        R16f=9 Rgba16=10 Rgb10A2=11 Rg16=12 Rg8=13 R16=14 R8=15 Rgba16Snorm=16 Rg16Snorm=17
        Rg8Snorm=18 R16Snorm=19 R8Snorm=20 Rgba32i=21 Rgba16i=22 Rgba8i=23 R32i=24 Rg32i=25
        Rg16i=26 Rg8i=27 R16i=28 R8i=29 Rgba32ui=30 Rgba16ui=31 Rgba8ui=32 R32ui=33 Rgb10a2ui=34
        Rg32ui=35 Rg16ui=36 Rg8ui=37 R16ui=38 R8ui=39""",
    "ImageOperands": "Bias=1 Lod=2 Grad=4 ConstOffset=8 Offset=16 ConstOffsets=32 Sample=64",
    "MemoryAccess": "Volatile=1 Aligned=2",
    "LoopControl": "Unroll=1 DontUnroll=2",
    "GroupOperation": "Reduce=0 InclusiveScan=1 ExclusiveScan=2 ClusteredReduce=3",
    "PackedVectorFormat": "PackedVectorFormat4x8Bit=0",
}

_NEVER = (2, 0)
_EXTENSIONS = {
    (1, 3): """
        KHR_storage_buffer_storage_class: ;
        KHR_shader_draw_parameters: DrawParameters;
        KHR_multiview: MultiView;
        KHR_16bit_storage: StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess
            StoragePushConstant16 StorageInputOutput16""",
    (1, 5): """
        KHR_8bit_storage: StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess
            StoragePushConstant8;
        KHR_physical_storage_buffer: PhysicalStorageBufferAddresses;
        EXT_descriptor_indexing: ShaderNonUniform RuntimeDescriptorArray""",
    (1, 6): """
        EXT_demote_to_helper_invocation: DemoteToHelperInvocation;
        KHR_integer_dot_product: DotProduct""",
    _NEVER: """
        AMD_gpu_shader_half_float: ;
        KHR_shader_ballot: SubgroupBallotKHR;
        KHR_subgroup_vote: SubgroupVoteKHR;
        KHR_subgroup_rotate: GroupNonUniformRotateKHR;
        KHR_shader_clock: ShaderClockKHR;
        KHR_shader_atomic_counter_ops: AtomicStorageOps;
        KHR_workgroup_memory_explicit_layout: WorkgroupMemoryExplicitLayoutKHR;
        EXT_shader_viewport_index_layer: ShaderViewportIndexLayerEXT;
        EXT_shader_atomic_float_add: AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT;
        EXT_shader_atomic_float16_add: AtomicFloat16AddEXT;
        EXT_shader_atomic_float_min_max: AtomicFloat16MinMaxEXT AtomicFloat32MinMaxEXT
            AtomicFloat64MinMaxEXT""",
}
# For each extension: the version that took it into the core, and the capabilities that it brings.
EXTENSIONS = {
    f"SPV_{name.strip()}": (core, capabilities.split())
    for core, text in _EXTENSIONS.items()
    for name, capabilities in (row.split(":") for row in text.split(";"))
}


@cache
def numbers(kind: str) -> dict[str, int]:
    """The values of one enumeration by name. Opcodes are the kind "Op", and lack that prefix."""
    return {name: int(value) for name, value in (row.split("=") for row in _NUMBERS[kind].split())}
