// GL_KHR_shader_subgroup. A subgroup has at most 64 lanes, which run in lockstep.

#trait subgroup_barrier subgroupBarrier
#trait reads_lane subgroupShuffleXor subgroupShuffleUp subgroupShuffleDown
#trait reads_lane subgroupRotate subgroupClusteredRotate subgroupQuadBroadcast
#trait reads_lane subgroupQuadSwapHorizontal subgroupQuadSwapVertical subgroupQuadSwapDiagonal
#trait reads_quad subgroupQuadSwapHorizontal subgroupQuadSwapVertical subgroupQuadSwapDiagonal
#trait reads_quad subgroupQuadBroadcast
#trait reads_below subgroupShuffleUp
#trait reads_above subgroupShuffleDown
#trait constant_lane subgroupBroadcast

#define LANE uint32_t(__subgroup_invocation())
#define LANES uint32_t(__subgroup_size())

#section extensions=KHR_shader_subgroup_basic

bool subgroupElect() { return LANE == subgroupBroadcastFirst(LANE); }
void subgroupBarrier() { __fence(); }
void subgroupMemoryBarrier() { __fence(); }
void subgroupMemoryBarrierBuffer() { __fence(); }
void subgroupMemoryBarrierImage() { __fence(); }

#section extensions=KHR_shader_subgroup_basic stage=comp

void subgroupMemoryBarrierShared() { __fence(); }

#section extensions=KHR_shader_subgroup_vote widths=8,16,32,64 extended_types

bool subgroupAny(bool value) { return __vote_any(value); }
bool subgroupAll(bool value) { return !subgroupAny(!value); }
bool subgroupAllEqual(genType value) { return subgroupAll(value == subgroupBroadcastFirst(value)); }

#section extensions=KHR_shader_subgroup_ballot widths=8,16,32,64 extended_types

genType subgroupBroadcast(genType value, uint32_t id) { return __shuffle(value, id); }
genType subgroupBroadcastFirst(genType value) { return __read_first(value); }

#section extensions=KHR_shader_subgroup_ballot

uvec4 subgroupBallot(bool value) { return uvec4(__ballot(value, 0), __ballot(value, 1), 0u, 0u); }
bool subgroupInverseBallot(uvec4 value) { return subgroupBallotBitExtract(value, LANE); }

bool subgroupBallotBitExtract(uvec4 value, uint index) {
    return __iand(index < LANES, ((__bcsel(index < 32u, value.x, value.y) >> index) & 1u) != 0u);
}

// The bits of a ballot for the first `count` lanes.
uvec2 __first_lanes(uvec4 value, uint count) {
    return value.xy & __low_bits(int(count) - ivec2(0, 32));
}

uint __count_lanes(uvec4 value, uint count) {
    ivec2 counts = bitCount(__first_lanes(value, count));
    return uint(counts.x + counts.y);
}

uint subgroupBallotBitCount(uvec4 value) { return __count_lanes(value, LANES); }
uint subgroupBallotInclusiveBitCount(uvec4 value) { return __count_lanes(value, LANE + 1u); }
uint subgroupBallotExclusiveBitCount(uvec4 value) { return __count_lanes(value, LANE); }

// Both give 0xFFFFFFFF for an empty ballot.
uint subgroupBallotFindLSB(uvec4 value) {
    uvec2 found = uvec2(findLSB(__first_lanes(value, LANES)));
    return min(found.x, found.y | 32u);
}

uint subgroupBallotFindMSB(uvec4 value) {
    ivec2 found = findMSB(__first_lanes(value, LANES));
    return uint(max(found.x, found.y | 32));
}

#section extensions=KHR_shader_subgroup_shuffle widths=8,16,32,64 extended_types

genType subgroupShuffle(genType value, uint32_t id) { return __shuffle(value, id); }
genType subgroupShuffleXor(genType value, uint32_t mask) { return __shuffle(value, LANE ^ mask); }

#section extensions=KHR_shader_subgroup_shuffle_relative widths=8,16,32,64 extended_types

genType subgroupShuffleUp(genType value, uint32_t delta) { return __shuffle(value, LANE - delta); }
genType subgroupShuffleDown(genType value, uint32_t delta) {
    return __shuffle(value, LANE + delta);
}

#section extensions=KHR_shader_subgroup_rotate widths=8,16,32,64 extended_types

genType subgroupRotate(genType value, uint32_t delta) {
    return __shuffle(value, (LANE + delta) & (LANES - 1u));
}
genType subgroupClusteredRotate(genType value, uint32_t delta, cluster uint32_t n) {
    uint32_t within = min(n, LANES) - 1u;
    return __shuffle(value, (LANE & ~within) | ((LANE + delta) & within));
}

// Lanes 4k to 4k + 3 are the pixels (0, 0), (1, 0), (0, 1) and (1, 1) of a quad.

#section extensions=KHR_shader_subgroup_quad widths=8,16,32,64 extended_types

genType subgroupQuadBroadcast(genType value, uint32_t id) {
    return __shuffle(value, LANE & ~3u | id);
}
genType subgroupQuadSwapHorizontal(genType value) { return __shuffle(value, LANE ^ 1u); }
genType subgroupQuadSwapVertical(genType value) { return __shuffle(value, LANE ^ 2u); }
genType subgroupQuadSwapDiagonal(genType value) { return __shuffle(value, LANE ^ 3u); }

// Floats take their minimum and maximum as integer keys that sort in the same order, with -0.0
// below 0.0. A NaN becomes the integer operation's identity, so it loses to every number, as the
// specification asks. That identity turns back into a NaN if there was no number.

// The integer key of +∞. Its complement is the key of -∞.
#define INFINITY_KEY __f2bits(INFINITY)

#section widths=16,32,64 componentwise

// Flipping a negative float's magnitude makes its bits sort as an int. Flipping again undoes it.
genIType __flip_negative(genIType bits) { return bits ^ ((bits >> WIDTH - 1) & ~SIGN_BIT); }
genIType __to_key(genFType x) { return __flip_negative(__f2bits(x)); }
genFType __from_key(genIType key) { return __bits2f(__flip_negative(key)); }
genIType __min_key(genFType x) { return __bcsel(isnan(x), ~SIGN_BIT, __to_key(x)); }
genIType __max_key(genFType x) { return __bcsel(isnan(x), SIGN_BIT, __to_key(x)); }

#section extensions=KHR_shader_subgroup_arithmetic widths=8,16,32,64 extended_types componentwise

genFType subgroupAdd(genFType x) { return __reduce_fadd(x); }
genIntegerType subgroupAdd(genIntegerType x) { return __reduce_iadd(x); }
genFType subgroupMul(genFType x) { return __reduce_fmul(x); }
genIntegerType subgroupMul(genIntegerType x) { return __reduce_imul(x); }
genFType subgroupMin(genFType x) { return __from_key(__reduce_imin(__min_key(x))); }
genIType subgroupMin(genIType x) { return __reduce_imin(x); }
genUType subgroupMin(genUType x) { return __reduce_umin(x); }
genFType subgroupMax(genFType x) { return __from_key(__reduce_imax(__max_key(x))); }
genIType subgroupMax(genIType x) { return __reduce_imax(x); }
genUType subgroupMax(genUType x) { return __reduce_umax(x); }
genIntegerType subgroupAnd(genIntegerType x) { return __reduce_iand(x); }
genBType subgroupAnd(genBType x) { return bool(__reduce_iand(int(x))); }
genIntegerType subgroupOr(genIntegerType x) { return __reduce_ior(x); }
genBType subgroupOr(genBType x) { return bool(__reduce_ior(int(x))); }
genIntegerType subgroupXor(genIntegerType x) { return __reduce_ixor(x); }
genBType subgroupXor(genBType x) { return bool(__reduce_ixor(int(x))); }

genFType subgroupInclusiveAdd(genFType x) { return __inclusive_fadd(x); }
genIntegerType subgroupInclusiveAdd(genIntegerType x) { return __inclusive_iadd(x); }
genFType subgroupInclusiveMul(genFType x) { return __inclusive_fmul(x); }
genIntegerType subgroupInclusiveMul(genIntegerType x) { return __inclusive_imul(x); }
genFType subgroupInclusiveMin(genFType x) { return __from_key(__inclusive_imin(__min_key(x))); }
genIType subgroupInclusiveMin(genIType x) { return __inclusive_imin(x); }
genUType subgroupInclusiveMin(genUType x) { return __inclusive_umin(x); }
genFType subgroupInclusiveMax(genFType x) { return __from_key(__inclusive_imax(__max_key(x))); }
genIType subgroupInclusiveMax(genIType x) { return __inclusive_imax(x); }
genUType subgroupInclusiveMax(genUType x) { return __inclusive_umax(x); }
genIntegerType subgroupInclusiveAnd(genIntegerType x) { return __inclusive_iand(x); }
genBType subgroupInclusiveAnd(genBType x) { return bool(__inclusive_iand(int(x))); }
genIntegerType subgroupInclusiveOr(genIntegerType x) { return __inclusive_ior(x); }
genBType subgroupInclusiveOr(genBType x) { return bool(__inclusive_ior(int(x))); }
genIntegerType subgroupInclusiveXor(genIntegerType x) { return __inclusive_ixor(x); }
genBType subgroupInclusiveXor(genBType x) { return bool(__inclusive_ixor(int(x))); }

genFType subgroupExclusiveAdd(genFType x) { return __exclusive_fadd(x); }
genIntegerType subgroupExclusiveAdd(genIntegerType x) { return __exclusive_iadd(x); }
genFType subgroupExclusiveMul(genFType x) { return __exclusive_fmul(x); }
genIntegerType subgroupExclusiveMul(genIntegerType x) { return __exclusive_imul(x); }
genFType subgroupExclusiveMin(genFType x) {
    return __from_key(min(__exclusive_imin(__min_key(x)), INFINITY_KEY));
}
genIType subgroupExclusiveMin(genIType x) { return __exclusive_imin(x); }
genUType subgroupExclusiveMin(genUType x) { return __exclusive_umin(x); }
genFType subgroupExclusiveMax(genFType x) {
    return __from_key(max(__exclusive_imax(__max_key(x)), ~INFINITY_KEY));
}
genIType subgroupExclusiveMax(genIType x) { return __exclusive_imax(x); }
genUType subgroupExclusiveMax(genUType x) { return __exclusive_umax(x); }
genIntegerType subgroupExclusiveAnd(genIntegerType x) { return __exclusive_iand(x); }
genBType subgroupExclusiveAnd(genBType x) { return bool(__exclusive_iand(int(x))); }
genIntegerType subgroupExclusiveOr(genIntegerType x) { return __exclusive_ior(x); }
genBType subgroupExclusiveOr(genBType x) { return bool(__exclusive_ior(int(x))); }
genIntegerType subgroupExclusiveXor(genIntegerType x) { return __exclusive_ixor(x); }
genBType subgroupExclusiveXor(genBType x) { return bool(__exclusive_ixor(int(x))); }

#section extensions=KHR_shader_subgroup_clustered widths=8,16,32,64 extended_types componentwise

genFType subgroupClusteredAdd(genFType x, cluster uint32_t n) { return __cluster_fadd(x, n); }
genIntegerType subgroupClusteredAdd(genIntegerType x, cluster uint32_t n) {
    return __cluster_iadd(x, n);
}
genFType subgroupClusteredMul(genFType x, cluster uint32_t n) { return __cluster_fmul(x, n); }
genIntegerType subgroupClusteredMul(genIntegerType x, cluster uint32_t n) {
    return __cluster_imul(x, n);
}
genFType subgroupClusteredMin(genFType x, cluster uint32_t n) {
    return __from_key(__cluster_imin(__min_key(x), n));
}
genIType subgroupClusteredMin(genIType x, cluster uint32_t n) { return __cluster_imin(x, n); }
genUType subgroupClusteredMin(genUType x, cluster uint32_t n) { return __cluster_umin(x, n); }
genFType subgroupClusteredMax(genFType x, cluster uint32_t n) {
    return __from_key(__cluster_imax(__max_key(x), n));
}
genIType subgroupClusteredMax(genIType x, cluster uint32_t n) { return __cluster_imax(x, n); }
genUType subgroupClusteredMax(genUType x, cluster uint32_t n) { return __cluster_umax(x, n); }
genIntegerType subgroupClusteredAnd(genIntegerType x, cluster uint32_t n) {
    return __cluster_iand(x, n);
}
genBType subgroupClusteredAnd(genBType x, cluster uint32_t n) {
    return bool(__cluster_iand(int(x), n));
}
genIntegerType subgroupClusteredOr(genIntegerType x, cluster uint32_t n) {
    return __cluster_ior(x, n);
}
genBType subgroupClusteredOr(genBType x, cluster uint32_t n) {
    return bool(__cluster_ior(int(x), n));
}
genIntegerType subgroupClusteredXor(genIntegerType x, cluster uint32_t n) {
    return __cluster_ixor(x, n);
}
genBType subgroupClusteredXor(genBType x, cluster uint32_t n) {
    return bool(__cluster_ixor(int(x), n));
}
