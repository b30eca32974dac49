// 8.8 Integer functions.

#define GPU_SHADER5 ARB_gpu_shader5,EXT_gpu_shader5,OES_gpu_shader5
#define INTEGER_FUNCTIONS ARB_gpu_shader5,MESA_shader_integer_functions

#trait highp uaddCarry usubBorrow umulExtended imulExtended bitfieldReverse

#section desktop=400 es=310 extensions=INTEGER_FUNCTIONS componentwise foldable

genUType uaddCarry(genUType x, genUType y, out genUType carry) {
    carry = uint(x + y < x);
    return x + y;
}

genUType usubBorrow(genUType x, genUType y, out genUType borrow) {
    borrow = uint(x < y);
    return x - y;
}

void umulExtended(genUType x, genUType y, out genUType msb, out genUType lsb) {
    msb = uint(__umul_high(x, y));
    lsb = x * y;
}

void imulExtended(genIType x, genIType y, out genIType msb, out genIType lsb) {
    msb = int(__imul_high(x, y));
    lsb = x * y;
}

// A mask of the `count` lowest bits. The count may be negative, or 32 and over.
genUType __low_bits(genIType count) {
    return __bcsel(count < 32, (1u << max(count, 0)) - 1u, 0xFFFFFFFFu);
}

genUType bitfieldExtract(genUType value, int offset, int bits) {
    return (value >> offset) & __low_bits(bits);
}

genIType bitfieldExtract(genIType value, int offset, int bits) {
    return __bcsel(bits == 0, 0, (value << (32 - offset - bits)) >> (32 - bits));
}

genIntegerType bitfieldInsert(genIntegerType base, genIntegerType insert, int offset, int bits) {
    genIntegerType field = genIntegerType(__low_bits(bits) << offset);
    return (base & ~field) | ((insert << offset) & field);
}

genIntegerType bitfieldReverse(genIntegerType value) { return __bitfield_reverse(value); }
genIType bitCount(genIntegerType value) { return __bit_count(value); }
genIType findMSB(genUType value) { return __ufind_msb(value); }

// Those two ops give 32 bits, but the functions give the width of their argument.

#section extensions=EXPLICIT_TYPES widths=8,16,64 componentwise foldable

genIType bitCount(genIntegerType value) { return int(__bit_count(value)); }
genIType findMSB(genUType value) { return int(int32_t(__ufind_msb(value))); }

#section desktop=400 es=310 extensions=INTEGER_FUNCTIONS or extensions=EXPLICIT_TYPES widths=8,16,64
    componentwise foldable

// `value & -value` keeps only the lowest set bit.
genIType findLSB(genIntegerType value) { return findMSB(uint(value & -value)); }
genIType findMSB(genIType value) { return findMSB(uint(value ^ (value >> WIDTH - 1))); }
