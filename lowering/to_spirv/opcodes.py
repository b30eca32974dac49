"""The instruction for each op, and for each built-in function that is one instruction."""

from glslc.ir.ops import BOOL, Kind
from glslc.ir.tree.nodes import Function
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Base, Numeric, Opaque


def _table(text: str) -> dict[str, str]:
    return dict(row.split("=") for row in text.split())


OP_INSTRUCTIONS = _table("""
    bcsel=Select fadd=FAdd fsub=FSub fmul=FMul fdiv=FDiv ffma=Fma fneg=FNegate fabs=FAbs
    fmin=FMin fmax=FMax fmin_number=NMin fmax_number=NMax fsqrt=Sqrt
    ffloor=Floor fceil=Ceil ftrunc=Trunc fround_even=RoundEven
    iadd=IAdd isub=ISub imul=IMul idiv=SDiv udiv=UDiv irem=SRem umod=UMod ineg=SNegate iabs=SAbs
    imin=SMin imax=SMax umin=UMin umax=UMax imul_high=SMulExtended umul_high=UMulExtended
    ishl=ShiftLeftLogical ishr=ShiftRightArithmetic ushr=ShiftRightLogical
    bit_count=BitCount ufind_msb=FindUMsb bitfield_reverse=BitReverse
    iand=BitwiseAnd ior=BitwiseOr ixor=BitwiseXor inot=Not ieq=IEqual ine=INotEqual
    feq=FOrdEqual fneu=FUnordNotEqual flt=FOrdLessThan fle=FOrdLessThanEqual
    fgt=FOrdGreaterThan fge=FOrdGreaterThanEqual
    ilt=SLessThan ile=SLessThanEqual igt=SGreaterThan ige=SGreaterThanEqual
    ult=ULessThan ule=ULessThanEqual ugt=UGreaterThan uge=UGreaterThanEqual
    i2f=ConvertSToF u2f=ConvertUToF f2i=ConvertFToS f2u=ConvertFToU
    f2f=FConvert i2i=SConvert u2u=UConvert b2i=Select b2f=Select f2bits=Bitcast bits2f=Bitcast
    fddx_fine=DPdxFine fddy_fine=DPdyFine fddx_coarse=DPdxCoarse fddy_coarse=DPdyCoarse
    mov=CopyObject
""")
_ON_BOOLS = _table("""
    iand=LogicalAnd ior=LogicalOr ixor=LogicalNotEqual inot=LogicalNot
    ieq=LogicalEqual ine=LogicalNotEqual
""")

# Where there are three, they are for floats, signed integers and unsigned ones.
_FUNCTIONS = _table("""
    radians=Radians degrees=Degrees sin=Sin cos=Cos tan=Tan asin=Asin acos=Acos atan=Atan
    sinh=Sinh cosh=Cosh tanh=Tanh asinh=Asinh acosh=Acosh atanh=Atanh
    pow=Pow exp=Exp log=Log exp2=Exp2 log2=Log2 inversesqrt=InverseSqrt
    sign=FSign,SSign fract=Fract mod=FMod clamp=FClamp,SClamp,UClamp mix=FMix step=Step
    smoothstep=SmoothStep isinf=IsInf isnan=IsNan modf=ModfStruct frexp=FrexpStruct ldexp=Ldexp
    length=Length distance=Distance dot=Dot cross=Cross normalize=Normalize
    faceforward=FaceForward reflect=Reflect refract=Refract
    outerProduct=OuterProduct transpose=Transpose determinant=Determinant inverse=MatrixInverse
    any=Any all=All uaddCarry=IAddCarry usubBorrow=ISubBorrow findLSB=FindILsb findMSB=FindSMsb
    bitfieldExtract=,BitFieldSExtract,BitFieldUExtract bitfieldInsert=BitFieldInsert
    packUnorm2x16=PackUnorm2x16 packSnorm2x16=PackSnorm2x16 packHalf2x16=PackHalf2x16
    packUnorm4x8=PackUnorm4x8 packSnorm4x8=PackSnorm4x8
    unpackUnorm2x16=UnpackUnorm2x16 unpackSnorm2x16=UnpackSnorm2x16 unpackHalf2x16=UnpackHalf2x16
    unpackUnorm4x8=UnpackUnorm4x8 unpackSnorm4x8=UnpackSnorm4x8
    fwidth=Fwidth fwidthFine=FwidthFine fwidthCoarse=FwidthCoarse
    interpolateAtCentroid=InterpolateAtCentroid interpolateAtSample=InterpolateAtSample
    interpolateAtOffset=InterpolateAtOffset
""")
_ONLY_32_BITS = ("findLSB", "findMSB", "fwidth", "fwidthFine", "fwidthCoarse")

# Vulkan has these two ops only on 32 bits, so other widths are rewritten in terms of those.
REPLACEMENT_RULES = [
    *[f"({op} a@{n}) -> ({op} (u2u a))" for op in ("bit_count", "ufind_msb") for n in (8, 16)],
    "(bit_count a@64) -> (iadd (bit_count (u2u a)) (bit_count (u2u (ushr a 32))))",
    "(ufind_msb a@64) -> (imax (ufind_msb (u2u a)) (ior (ufind_msb (u2u (ushr a 32))) 32))",
]


def instruction_for_op(op: str, operand: Kind) -> str:
    """The instruction for an op whose last operand has this type, or an empty string."""
    return (operand is BOOL and _ON_BOOLS.get(op)) or OP_INSTRUCTIONS.get(op, "")


def instruction_for_call(function: Function) -> str:
    """The instruction that takes a function's arguments in their order, or an empty string."""
    name, types = function.name, [parameter.type for parameter in function.parameters]
    if not types or not isinstance(first := types[0], Numeric):
        return ""
    if name == "*":
        are_matrices = [isinstance(each, Numeric) and each.is_matrix for each in types]
        return "Times".join("Matrix" if each else "Vector" for each in are_matrices)
    if name == "atan" and len(types) == 2:
        return "Atan2"
    if name.startswith(("pack", "unpack")):
        return _FUNCTIONS.get(name, "Bitcast")
    if name.startswith("dot") and name.endswith("EXT"):
        return _integer_dot(name, first.base, types[1].bases[0])
    is_narrow = name == "frexp" and types[1].bases[0] is not Base.INT
    is_sized = name in _ONLY_32_BITS and first.base.width != 32
    is_choice = name == "mix" and types[2].bases[0] is Base.BOOL
    if is_narrow or is_sized or is_choice or (name == "dot" and first.is_scalar):
        return ""
    choices = _FUNCTIONS.get(name, "").split(",")
    column = 0 if not first.base.is_integer else 1 if first.base.is_signed else 2
    return choices[min(column, len(choices) - 1)]


def _integer_dot(name: str, left: Base, right: Base) -> str:
    """Where the signs differ, the instruction wants the signed operand first."""
    signs = "SU" if left.is_signed != right.is_signed else "S" if left.is_signed else "U"
    return f"{signs}Dot{'AccSat' * ('AccSat' in name)}"


def is_opaque_call(function: Function) -> bool:
    """Whether it works on a texture, an image or a counter."""
    return bool(function.parameters) and isinstance(function.parameters[0].type, Opaque)


def is_collective(function: Function) -> bool:
    """Whether it is a barrier, or concerns the other invocations of a subgroup."""
    name = function.name
    words = "Barrier", "Invocation", "subgroup", "ballot", "clock"
    return Trait.GENERATED not in function.traits and any(word in name for word in words)


def needs_expanding(function: Function) -> bool:
    """Whether SPIR-V lacks a built-in function, so that the library's code must stand for it."""
    is_known = is_opaque_call(function) or is_collective(function) or instruction_for_call(function)
    return Trait.GENERATED in function.traits or not is_known
