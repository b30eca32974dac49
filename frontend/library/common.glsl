// 8.3 Common functions.

#define SIGN_BIT (int(1) << WIDTH - 1)

#trait clamps clamp
#trait highp floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat frexp ldexp

#trait selects min max clamp
#section desktop=110 es=100 widths=16,32,64 componentwise foldable

genFType abs(genFType x) { return __fabs(x); }
genFType sign(genFType x) { return __bcsel(x < 0.0, -1.0, float(x > 0.0)); }
genFType floor(genFType x) { return __ffloor(x); }
genFType ceil(genFType x) { return __fceil(x); }
genFType fract(genFType x) { return x - floor(x); }

// This avoids fma, which would make mod(1.0, 0.1) negative.
genFType mod(genFType x, genFType y) { return x - y * floor(x / y); }
genFType mod(genFType x, float y);

genFType min(genFType x, genFType y) { return __fmin(x, y); }
genFType min(genFType x, float y) { return __fmin(x, y); }
genFType max(genFType x, genFType y) { return __fmax(x, y); }
genFType max(genFType x, float y) { return __fmax(x, y); }
genFType clamp(genFType x, genFType minVal, genFType maxVal) { return min(max(x, minVal), maxVal); }
genFType clamp(genFType x, float minVal, float maxVal);

// This form is exact at a = 0 and a = 1. The shorter x + a * (y - x) is not.
genFType mix(genFType x, genFType y, genFType a) { return fma(a, y, fma(-a, x, x)); }
genFType mix(genFType x, genFType y, float a);

genFType step(genFType edge, genFType x) { return __bcsel(x < edge, 0.0, 1.0); }
genFType step(float edge, genFType x);

genFType smoothstep(genFType edge0, genFType edge1, genFType x) {
    float t = clamp((x - edge0) / (edge1 - edge0), 0.0, 1.0);
    return t * t * fma(t, -2.0, 3.0);
}
genFType smoothstep(float edge0, float edge1, genFType x);

// Like C's copysign, for a `magnitude` whose sign bit is clear.
float __with_sign(float magnitude, float x) {
    return __bits2f(__f2bits(magnitude) | (__f2bits(x) & SIGN_BIT));
}

#section desktop=130 es=300 extensions=EXT_gpu_shader4 widths=8,16,32,64 componentwise foldable

genIType abs(genIType x) { return __iabs(x); }
genIType sign(genIType x) { return clamp(x, int(-1), int(1)); }
genFType trunc(genFType x) { return __ftrunc(x); }
genFType roundEven(genFType x) { return __fround_even(x); }
genFType round(genFType x) { return __fround_even(x); }

genFType modf(genFType x, out genFType i) {
    i = trunc(x);
    return __with_sign(__bcsel(isinf(x), 0.0, abs(x - i)), x);
}

genIType min(genIType x, genIType y) { return __imin(x, y); }
genIType min(genIType x, int y) { return __imin(x, y); }
genUType min(genUType x, genUType y) { return __umin(x, y); }
genUType min(genUType x, uint y) { return __umin(x, y); }
genIType max(genIType x, genIType y) { return __imax(x, y); }
genIType max(genIType x, int y) { return __imax(x, y); }
genUType max(genUType x, genUType y) { return __umax(x, y); }
genUType max(genUType x, uint y) { return __umax(x, y); }

genIntegerType clamp(genIntegerType x, genIntegerType minVal, genIntegerType maxVal) {
    return min(max(x, minVal), maxVal);
}
genIType clamp(genIType x, int minVal, int maxVal);
genUType clamp(genUType x, uint minVal, uint maxVal);

genFType mix(genFType x, genFType y, genBType a) { return __bcsel(a, y, x); }
genBType isnan(genFType x) { return __fneu(x, x); }
genBType isinf(genFType x) { return abs(x) == INFINITY; }

#section desktop=450 es=310 extensions=EXT_shader_integer_mix,ARB_ES3_1_compatibility
    or widths=8,16,64 componentwise foldable

genBitsType mix(genBitsType x, genBitsType y, genBType a) { return __bcsel(a, y, x); }

#section desktop=330 es=300 extensions=ARB_shader_bit_encoding,ARB_gpu_shader5
    componentwise foldable

genIType floatBitsToInt(genFType value) { return __f2bits(value); }
genUType floatBitsToUint(genFType value) { return __f2bits(value); }
genFType intBitsToFloat(genIType value) { return __bits2f(value); }
genFType uintBitsToFloat(genUType value) { return __bits2f(value); }

#section extensions=WITH_FLOAT16,WITH_INT16 componentwise foldable

genI16Type float16BitsToInt16(genF16Type value) { return __f2bits(value); }
genU16Type float16BitsToUint16(genF16Type value) { return __f2bits(value); }
genF16Type int16BitsToFloat16(genI16Type value) { return __bits2f(value); }
genF16Type uint16BitsToFloat16(genU16Type value) { return __bits2f(value); }
genI16Type halfBitsToInt16(genF16Type value) { return __f2bits(value); }
genU16Type halfBitsToUint16(genF16Type value) { return __f2bits(value); }
genF16Type int16BitsToHalf(genI16Type value) { return __bits2f(value); }
genF16Type uint16BitsToHalf(genU16Type value) { return __bits2f(value); }

#section extensions=WITH_INT64 componentwise foldable

genI64Type doubleBitsToInt64(genF64Type value) { return __f2bits(value); }
genU64Type doubleBitsToUint64(genF64Type value) { return __f2bits(value); }
genF64Type int64BitsToDouble(genI64Type value) { return __bits2f(value); }
genF64Type uint64BitsToDouble(genU64Type value) { return __bits2f(value); }

#section desktop=400 es=320 extensions=GPU_SHADER5 or widths=16,64 componentwise foldable

genFType fma(genFType a, genFType b, genFType c) { return __ffma(a, b, c); }

#section desktop=400 es=310 extensions=INTEGER_FUNCTIONS or widths=16,64 componentwise foldable

// Replaces the exponent bits with those of ½, after scaling a denormal up to a normal number. Zero,
// ∞ and NaN are their own significands, with an exponent of 0.
genFType frexp(genFType x, out genI32Type exp) {
    bool denormal = abs(x) < LEAST_NORMAL, regular = __iand(x != 0.0, abs(x) < INFINITY);
    uint bits = uint(__f2bits(x * __bcsel(denormal, DENORMAL_SCALE, 1.0)));
    uint field = uint(2 * EXPONENT_BIAS + 1);
    int32_t bias = __bcsel(denormal, EXPONENT_BIAS - 1 + MANTISSA_BITS, EXPONENT_BIAS - 1);
    exp = __bcsel(regular, int32_t((bits >> MANTISSA_BITS) & field) - bias, 0);
    return __bcsel(regular, __bits2f((bits & ~(field << MANTISSA_BITS)) | uint(__f2bits(0.5))), x);
}

#section extensions=WITH_INT16 componentwise foldable

genF16Type frexp(genF16Type x, out genI16Type exp) {
    int wide;
    float16_t significand = frexp(x, wide);
    exp = int16_t(wide);
    return significand;
}

#section desktop=400 es=310 extensions=INTEGER_FUNCTIONS or widths=16,64
    through_float componentwise foldable

// A product too small to be normal is flushed to zero, as GLSL allows and OpenGL drivers do.
genFType ldexp(genFType x, genI32Type exp) {
    const int32_t reach = 2 * EXPONENT_BIAS, bound = 4 * (EXPONENT_BIAS + 1);
    int32_t own;
    float significand = frexp(x, own);
    int32_t total = own + clamp(exp, -bound, bound);
    int32_t power = __bcsel(total < 2 - EXPONENT_BIAS, 2 - reach, min(total, reach));
    return __scale(significand, power + reach);
}

#section extensions=AMD_shader_trinary_minmax widths=8,16,32,64 componentwise foldable

genNumberType min3(genNumberType x, genNumberType y, genNumberType z) { return min(min(x, y), z); }
genNumberType max3(genNumberType x, genNumberType y, genNumberType z) { return max(max(x, y), z); }
genNumberType mid3(genNumberType x, genNumberType y, genNumberType z) {
    return max(min(x, y), min(max(x, y), z));
}
