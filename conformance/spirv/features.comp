// One use of each kind of built-in function, for a subgroup of 8.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer In { mat3 m; layout(row_major) mat2x3 r; bvec2 flags; vec4 vs[]; };
layout(binding = 1) buffer Out { vec4 product[4]; vec4 rows[][8]; };

#define Matrix(use) coopmat<float, gl_ScopeSubgroup, 4, 4, use>
uint i = gl_LocalInvocationIndex, row = 0;

void put(vec4 value) { rows[row++][i] = value; }

vec4 split(vec4 v) {
    ivec2 exponent;
    vec2 whole, parts = frexp(v.xy * 100, exponent) + modf(v.zw * 9, whole);
    return vec4(parts + whole, ldexp(v.xy, exponent));
}

vec4 carries(ivec4 k) {
    uint carry, high, low, sum = uaddCarry(k.x, k.y, carry);
    umulExtended(k.z, k.w, high, low);
    return vec4(uvec4(carry, sum, high, low) & 255);
}

void main() {
    vec4 v = vs[i];
    ivec4 k = ivec4(v * 2000) - 1000;
    put(vec4(m * v.xyz, 1));
    put(vec4(v.xyz * inverse(m), determinant(m)));
    put(vec4(r * v.xy, 0));
    put(transpose(r)[1].xyxy);
    put(outerProduct(v.xy, v.zw)[1].xyxy);
    put(vec4((m * m + m)[2], 1));
    put(mix(v, v.wzyx, lessThan(v, vec4(0.5))));
    put(smoothstep(0.1, 0.9, v));
    put(mod(v * 7, 0.3));
    put(vec4(atan(v.x, v.y), atan(v.x), step(0.5, v.zw)));
    put(vec4(refract(normalize(v.xyz), vec3(0, 1, 0), 0.7), 1));
    put(vec4(bitfieldExtract(k, 2, 5)));
    put(vec4(bitfieldInsert(k & 255, k >> 3, 1, 4)));
    put(vec4(findMSB(k)));
    put(vec4(findLSB(uvec4(k))));
    put(vec4(findMSB(i64vec4(k) << 20)));
    put(vec4(bitCount(i8vec4(k))));
    put(vec4(bitCount(u64vec4(k) * 77777777ul)));
    put(vec4(unpack8(k.x)));
    put(vec4(unpackHalf2x16(packHalf2x16(v.xy)), unpackSnorm2x16(k.y)));
    put(vec4(i8vec4(k)));
    put(vec4(u8vec4(k)));
    put(vec4(sign(k)));
    put(vec4(clamp(uvec4(k), 3u, 500u)));
    put(vec4(abs(k) / 7));
    put(vec4(mix(k, k.wzyx, bvec4(k & 1))));
    put(subgroupInclusiveAdd(v));
    put(subgroupClusteredMin(v, 4));
    put(vec4(subgroupXor(bvec4(k & 2))));
    put(subgroupQuadSwapVertical(v));
    put(subgroupQuadBroadcast(v, 2));
    put(subgroupShuffleXor(v, 3));
    put(subgroupBroadcast(v, 5));
    put(subgroupShuffle(v, 7 - i));
    put(vec4(subgroupBallot(v.x > 0.5)));
    put(vec4(subgroupBallotExclusiveBitCount(subgroupBallot(v.y > 0.5)),
             subgroupElect(), subgroupAll(v.x > 0.1), subgroupAllEqual(i / 8)));
    put(vec4(dotPacked4x8EXT(uint(k.x), k.y),
             dotAccSatEXT(i8vec4(k), u8vec4(k.wzyx), 5), flags.y, any(flags)));
    put(split(v));
    put(carries(k));
    put(vec4(f16vec4(v) * 2.0hf));
    put(vec4(dvec4(v) / 3.0));

    Matrix(gl_MatrixUseA) a;
    Matrix(gl_MatrixUseB) b;
    coopMatLoad(a, vs, 0, 1, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, vs, 4, 1, gl_CooperativeMatrixLayoutColumnMajor);
    coopMatStore(coopMatMulAdd(a, b, Matrix(gl_MatrixUseAccumulator)(1.0)), product, 0, 1, 0);
}
