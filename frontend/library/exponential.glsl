// 8.2 Exponential functions.

// 1.5 × 2²³. Floats near it are one apart, so adding it rounds a number to an integer, which can be
// read from the low bits of the sum.
#define ROUNDER 12582912.0
#define INFINITY float(uintBitsToFloat(0x7F800000u))
#define NAN uintBitsToFloat(0x7FC00000u)
#define LEAST_NORMAL __bits2f(int(1) << MANTISSA_BITS)
#define DENORMAL_SCALE float(int(1) << MANTISSA_BITS)
#define LN_2 0.6931472
// The float nearest to log₂e, and what it lacks of log₂e.
#define LOG2_E 1.442695
#define LOG2_E_TAIL 1.925963e-8

#section desktop=110 es=100 widths=16,32,64 componentwise foldable

genFType sqrt(genFType x) { return __fsqrt(x); }

// x × 2ⁿ, where the low bits of `biased` are n plus twice the exponent bias, which makes 254 for a
// float. The power is built as two factors, since one cannot hold every 2ⁿ that is needed.
float __scale(float x, int32_t biased) {
    int first = int(biased >> 1), second = int(biased) - first;
    return x * __bits2f(first << MANTISSA_BITS) * __bits2f(second << MANTISSA_BITS);
}

#section desktop=110 es=100 widths=16,32,64 through_float componentwise foldable

genFType inversesqrt(genFType x) { return 1.0 / sqrt(x); }

#section desktop=110 es=100 widths=16,32 through_float componentwise foldable late

// 2 to the power f, for |f| ≤ ½, as a polynomial.
float __exp2_fraction(float f) {
    float p = fma(fma(1.3269406e-3, f, 9.671294e-3), f, 0.055507112);
    return fma(fma(fma(p, f, 0.24022247), f, 0.693147), f, 1.0);
}

// Splits x into an integer, which goes into the exponent bits, and a fraction.
genFType exp2(genFType x) {
    float bounded = clamp(x, -254.0, 254.0);
    float whole = bounded + (ROUNDER + 254.0);
    return __scale(__exp2_fraction(bounded - (whole - (ROUNDER + 254.0))), floatBitsToInt(whole));
}

// exp(x) × 2ⁿ, for n of 0 or -1, as exp2(x × log₂e). The integer part is subtracted inside an fma,
// so the fraction keeps its precision. The bound is about 254 × log(2), the reach of __scale.
float __scaled_exp(float x, float n) {
    float bounded = clamp(x, -175.0, 175.0);
    float rounder = ROUNDER + 254.0 + n;
    float whole = fma(bounded, LOG2_E, rounder);
    float f = fma(bounded, LOG2_E_TAIL, fma(bounded, LOG2_E, rounder - whole));
    return __scale(__exp2_fraction(f), floatBitsToInt(whole));
}

genFType exp(genFType x) { return __scaled_exp(x, 0.0); }

// log2 of an x that is not negative: its exponent, plus a polynomial for log2(1 + f), where the
// mantissa 1 + f is between √½ (0x3F3504F3) and √2. A denormal is first multiplied by 2²³.
float __log2_magnitude(float x) {
    bool denormal = x < LEAST_NORMAL;
    int bits = floatBitsToInt(x * __bcsel(denormal, DENORMAL_SCALE, 1.0));
    int exponent = (bits - 0x3F3504F3) >> 23;
    float f = intBitsToFloat(bits - (exponent << 23)) - 1.0;
    float p = fma(fma(fma(0.1258435, f, -0.2067875), f, 0.21548076), f, -0.23901485);
    p = fma(fma(fma(fma(p, f, 0.2879535), f, -0.36070058), f, 0.48090896), f, -0.7213474);
    float result = fma(fma(p, f, LOG2_E), f, float(exponent) - __bcsel(denormal, 23.0, 0.0));
    return __bcsel(x == 0.0, -INFINITY, __bcsel(x < INFINITY, result, x));
}

genFType log2(genFType x) { return __bcsel(x < 0.0, NAN, __log2_magnitude(x)); }
genFType log(genFType x) { return log2(x) * LN_2; }

// log(1 + x). The sum's rounding error e is put back as e / sum, the next term of Taylor's series.
float __log_one_plus(float x) {
    float sum = 1.0 + x;
    return log(sum) + __bcsel(__iand(sum > 0.0, sum < 16.0), (x - (sum - 1.0)) / sum, 0.0);
}

// exp2(y × log2(x)). GLSL leaves a negative x undefined, but real shaders square one, so it behaves
// as in C. The tests on y fold away when y is a constant.
genFType pow(genFType x, genFType y) {
    float odd_sign = __bcsel(trunc(0.5 * y) == 0.5 * y, 1.0, -1.0);
    float factor = __bcsel(x < 0.0, __bcsel(trunc(y) == y, odd_sign, NAN), 1.0);
    float power = exp2(y * __log2_magnitude(abs(x))) * factor;
    return __bcsel(y == 0.0, 1.0, __bcsel(y == 1.0, x, __bcsel(y == 2.0, x * x, power)));
}
