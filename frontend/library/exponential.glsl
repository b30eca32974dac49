// 8.2 Exponential functions.

// 1.5 × 2²³. Adding it rounds to an integer, which is then the low bits of the sum.
#define ROUNDER 12582912.0
#define INFINITY uintBitsToFloat(0x7F800000u)
#define NAN uintBitsToFloat(0x7FC00000u)
#define LEAST_NORMAL 1.17549435e-38
#define LN_2 0.6931472
#define LOG2_E 1.442695
#define LOG2_E_TAIL 1.925963e-8

#section desktop=110 es=100 componentwise foldable

genFType sqrt(genFType x) { return __fsqrt(x); }
genFType inversesqrt(genFType x) { return 1.0 / sqrt(x); }

// x × 2ⁿ, where the low bits of `biased` are n + 254. Two factors reach both denormals and ∞.
float __scale(float x, int biased) {
    int first = biased >> 1;
    return x * intBitsToFloat(first << 23) * intBitsToFloat((biased - first) << 23);
}

#section desktop=110 es=100 componentwise foldable late

// 2 to the power f, for |f| ≤ 1/2.
float __exp2_fraction(float f) {
    float p = fma(fma(1.3269406e-3, f, 9.671294e-3), f, 0.055507112);
    return fma(fma(fma(p, f, 0.24022247), f, 0.693147), f, 1.0);
}

genFType exp2(genFType x) {
    float bounded = clamp(x, -254.0, 254.0);
    float whole = bounded + (ROUNDER + 254.0);
    return __scale(__exp2_fraction(bounded - (whole - (ROUNDER + 254.0))), floatBitsToInt(whole));
}

// exp(x) × 2ⁿ, for n of 0 or -1. The product x × log₂e is never rounded as a whole.
float __scaled_exp(float x, float n) {
    float bounded = clamp(x, -175.0, 175.0);
    float rounder = ROUNDER + 254.0 + n;
    float whole = fma(bounded, LOG2_E, rounder);
    float f = fma(bounded, LOG2_E_TAIL, fma(bounded, LOG2_E, rounder - whole));
    return __scale(__exp2_fraction(f), floatBitsToInt(whole));
}

genFType exp(genFType x) { return __scaled_exp(x, 0.0); }

// log2 of an x that is not negative: its exponent, plus log2 of a mantissa between √½ and √2.
float __log2_magnitude(float x) {
    bool denormal = x < LEAST_NORMAL;
    int bits = floatBitsToInt(x * __bcsel(denormal, 8388608.0, 1.0));
    int exponent = (bits - 0x3F3504F3) >> 23;
    float f = intBitsToFloat(bits - (exponent << 23)) - 1.0;
    float p = fma(fma(fma(0.1258435, f, -0.2067875), f, 0.21548076), f, -0.23901485);
    p = fma(fma(fma(fma(p, f, 0.2879535), f, -0.36070058), f, 0.48090896), f, -0.7213474);
    float result = fma(fma(p, f, LOG2_E), f, float(exponent) - __bcsel(denormal, 23.0, 0.0));
    return __bcsel(x == 0.0, -INFINITY, __bcsel(x < INFINITY, result, x));
}

genFType log2(genFType x) { return __bcsel(x < 0.0, NAN, __log2_magnitude(x)); }
genFType log(genFType x) { return log2(x) * LN_2; }

// log(1 + x), putting back what the sum loses to rounding.
float __log_one_plus(float x) {
    float sum = 1.0 + x;
    return log(sum) + __bcsel(__iand(sum > 0.0, sum < 16.0), (x - (sum - 1.0)) / sum, 0.0);
}

// GLSL leaves a negative base undefined, but shaders square one, so it is as in C. Every test on
// y is free when y is a constant.
genFType pow(genFType x, genFType y) {
    float odd_sign = __bcsel(trunc(0.5 * y) == 0.5 * y, 1.0, -1.0);
    float factor = __bcsel(x < 0.0, __bcsel(trunc(y) == y, odd_sign, NAN), 1.0);
    float power = exp2(y * __log2_magnitude(abs(x))) * factor;
    return __bcsel(y == 0.0, 1.0, __bcsel(y == 1.0, x, __bcsel(y == 2.0, x * x, power)));
}
