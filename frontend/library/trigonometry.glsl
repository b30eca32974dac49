// 8.1 Angle and trigonometry functions.
//
// Each function reduces its argument to a short interval, and there evaluates a polynomial by
// Horner's rule. All coefficients in the library are minimax fits, rounded to float32.

// The float nearest to π, and what it lacks of π.
#define PI 3.1415927
#define PI_TAIL -8.742278e-8

#section desktop=110 es=100 widths=16,32 through_float componentwise foldable

genFType radians(genFType degrees) { return degrees * 0.017453292; }
genFType degrees(genFType radians) { return radians * 57.29578; }

#section desktop=110 es=100 widths=16,32 through_float componentwise foldable late

// sin(r) for r = x - turns × π, negated if `parity` is odd. Subtracting π in two parts (Cody and
// Waite's reduction) keeps r accurate. For |r| ≤ π/2, sin(r) is about r + r³ p(r²).
float __sine(float x, float turns, int parity) {
    float r = fma(turns, -(PI_TAIL), fma(turns, -PI, x));
    // Past 10⁷ `turns` is inexact and r is large. Reducing again keeps sin-based hashes varied.
    r = fma(roundEven(r * (0.5 / PI)), -2.0 * PI, r);
    float z = r * r;
    float p = fma(fma(fma(2.5994661e-6, z, -1.9806842e-4), z, 8.33303e-3), z, -0.16666658);
    float sine = clamp(fma(r * z, p, r), -1.0, 1.0);
    return intBitsToFloat(floatBitsToInt(sine) ^ (parity << 31));
}

// sin(x) = (-1)ᵏ sin(x - kπ), where k is x/π rounded to an integer.
genFType sin(genFType angle) {
    float turns = fma(angle, 1.0 / PI, ROUNDER);
    return __sine(angle, turns - ROUNDER, floatBitsToInt(turns));
}

// cos(x) = (-1)ᵏ sin(x - (k - ½)π), where k is x/π + ½ rounded to an integer.
genFType cos(genFType angle) {
    float turns = fma(abs(angle), 1.0 / PI, 0.5) + ROUNDER;
    return __sine(abs(angle), (turns - ROUNDER) - 0.5, floatBitsToInt(turns));
}

genFType tan(genFType angle) { return sin(angle) / cos(angle); }

// asin(x) if |x| ≤ ½, or else acos(|x|) / 2, which is asin(sqrt((1 - |x|) / 2)). Either way the
// argument s of asin is at most ½, where asin(s) is about s + s³ p(s²).
float __arc(float x) {
    bool steep = abs(x) > 0.5;
    float z = __bcsel(steep, fma(abs(x), -0.5, 0.5), x * x);
    float s = __bcsel(steep, sqrt(z), x);
    float p = fma(fma(0.042211797, z, 0.024152093), z, 0.04547604);
    return fma(s * z, fma(fma(p, z, 0.07495252), z, 0.16666754), s);
}

genFType asin(genFType x) {
    float arc = __arc(x);
    return __bcsel(abs(x) > 0.5, __with_sign(fma(arc, -2.0, 0.5 * PI), x), arc);
}

genFType acos(genFType x) {
    float arc = __arc(x);
    float steep = __bcsel(x < 0.0, fma(arc, -2.0, PI), 2.0 * arc);
    return __bcsel(abs(x) > 0.5, steep, 0.5 * PI - arc);
}

// A polynomial gives the angle of a slope from 0 to 1. Reflections move it to the octant of (x, y).
genFType atan(genFType y, genFType x) {
    float rise = abs(y), run = abs(x);
    bool steep = rise > run;
    float slope = __bcsel(steep, run, rise) / __bcsel(steep, rise, run);
    slope = __bcsel(rise == run, float(rise > 0.0), slope);  // For 0 / 0 and ∞ / ∞.
    float z = slope * slope;
    float p = fma(fma(fma(2.9203598e-3, z, -0.01636652), z, 0.043209426), z, -0.075519934);
    p = fma(fma(fma(fma(p, z, 0.10665893), z, -0.14211024), z, 0.19993769), z, -0.33333153);
    float angle = fma(slope * z, p, slope);
    angle = __bcsel(steep, 0.5 * PI - angle, angle);
    return __with_sign(__bcsel(x < 0.0, PI - angle, angle), y);
}

genFType atan(genFType y_over_x) { return atan(y_over_x, 1.0); }

#section desktop=130 es=300 widths=16,32 through_float componentwise foldable late

// eˣ/2 - e⁻ˣ/2, or a polynomial for |x| < 1, where that difference would cancel.
genFType sinh(genFType x) {
    float z = x * x;
    float small = fma(x * z, fma(fma(2.0376634e-4, z, 8.330223e-3), z, 0.16666718), x);
    float rising = __scaled_exp(abs(x), -1.0);
    return __bcsel(z < 1.0, small, __with_sign(rising - 0.25 / rising, x));
}

genFType cosh(genFType x) {
    float rising = __scaled_exp(abs(x), -1.0);
    return rising + 0.25 / rising;
}

// 1 - 2 / (e²ˣ + 1), or a polynomial while that is below ½ and would cancel.
genFType tanh(genFType x) {
    float z = x * x;
    float p = fma(fma(fma(0.016460646, z, -0.052685317), z, 0.13320965), z, -0.3333296);
    float large = 1.0 - 2.0 / (exp(2.0 * abs(x)) + 1.0);
    return __bcsel(abs(x) < 0.55, fma(x * z, p, x), __with_sign(large, x));
}

// log(x + sqrt(x² ± 1)), given that sum less one. Past 2¹² the root rounds to x and x² might
// overflow, so the result is log(x) + log(2).
float __inverse_hyperbolic(float x, float less_one) {
    bool large = x > 4096.0;
    return __log_one_plus(__bcsel(large, x - 1.0, less_one)) + __bcsel(large, LN_2, 0.0);
}

genFType asinh(genFType x) {
    float a = abs(x);
    return __with_sign(__inverse_hyperbolic(a, a + a * a / (1.0 + sqrt(fma(a, a, 1.0)))), x);
}

genFType acosh(genFType x) {
    float t = x - 1.0;
    return __inverse_hyperbolic(x, t + sqrt(t) * sqrt(x + 1.0));
}

genFType atanh(genFType x) {
    float a = abs(x);
    return __with_sign(0.5 * __log_one_plus(2.0 * a / (1.0 - a)), x);
}
