// 8.6 Matrix functions, and the products of section 5.10.

#section widths=16,32,64 foldable

vecR *(mat2xR m, vec2 v) { return __ffma(m[1], v.y, m[0] * v.x); }
vecR *(mat3xR m, vec3 v) { return __ffma(m[2], v.z, __ffma(m[1], v.y, m[0] * v.x)); }
vecR *(mat4xR m, vec4 v) {
    return __ffma(m[3], v.w, __ffma(m[2], v.z, __ffma(m[1], v.y, m[0] * v.x)));
}

vec2 *(vecR v, mat2xR m) { return vec2(dot(v, m[0]), dot(v, m[1])); }
vec3 *(vecR v, mat3xR m) { return vec3(dot(v, m[0]), dot(v, m[1]), dot(v, m[2])); }
vec4 *(vecR v, mat4xR m) { return vec4(dot(v, m[0]), dot(v, m[1]), dot(v, m[2]), dot(v, m[3])); }

mat2xR *(matCxR a, mat2xC b) { return mat2xR(a * b[0], a * b[1]); }
mat3xR *(matCxR a, mat3xC b) { return mat3xR(a * b[0], a * b[1], a * b[2]); }
mat4xR *(matCxR a, mat4xC b) { return mat4xR(a * b[0], a * b[1], a * b[2], a * b[3]); }

#section desktop=110 es=100 widths=16,32,64 foldable

matCxR matrixCompMult(matCxR x, matCxR y) { return __fmul(x, y); }

#section desktop=120 es=300 widths=16,32,64 foldable

mat2xR outerProduct(vecR c, vec2 r) { return mat2xR(c * r.x, c * r.y); }
mat3xR outerProduct(vecR c, vec3 r) { return mat3xR(c * r.x, c * r.y, c * r.z); }
mat4xR outerProduct(vecR c, vec4 r) { return mat4xR(c * r.x, c * r.y, c * r.z, c * r.w); }

mat2 transpose(mat2 m) { return mat2(m[0].x, m[1].x, m[0].y, m[1].y); }
mat3x2 transpose(mat2x3 m) { return mat3x2(m[0].x, m[1].x, m[0].y, m[1].y, m[0].z, m[1].z); }
mat4x2 transpose(mat2x4 m) {
    return mat4x2(m[0].x, m[1].x, m[0].y, m[1].y, m[0].z, m[1].z, m[0].w, m[1].w);
}
mat2x3 transpose(mat3x2 m) { return mat2x3(m[0].x, m[1].x, m[2].x, m[0].y, m[1].y, m[2].y); }
mat3 transpose(mat3 m) {
    return mat3(m[0].x, m[1].x, m[2].x, m[0].y, m[1].y, m[2].y, m[0].z, m[1].z, m[2].z);
}
mat4x3 transpose(mat3x4 m) {
    return mat4x3(m[0].x, m[1].x, m[2].x, m[0].y, m[1].y, m[2].y,
                  m[0].z, m[1].z, m[2].z, m[0].w, m[1].w, m[2].w);
}
mat2x4 transpose(mat4x2 m) {
    return mat2x4(m[0].x, m[1].x, m[2].x, m[3].x, m[0].y, m[1].y, m[2].y, m[3].y);
}
mat3x4 transpose(mat4x3 m) {
    return mat3x4(m[0].x, m[1].x, m[2].x, m[3].x, m[0].y, m[1].y, m[2].y, m[3].y,
                  m[0].z, m[1].z, m[2].z, m[3].z);
}
mat4 transpose(mat4 m) {
    return mat4(m[0].x, m[1].x, m[2].x, m[3].x, m[0].y, m[1].y, m[2].y, m[3].y,
                m[0].z, m[1].z, m[2].z, m[3].z, m[0].w, m[1].w, m[2].w, m[3].w);
}

#section desktop=150 es=300 widths=16,32,64 foldable

float determinant(mat2 m) { return m[0].x * m[1].y - m[1].x * m[0].y; }
float determinant(mat3 m) { return dot(m[0], cross(m[1], m[2])); }

// Laplace's expansion by the 2 × 2 minors of the first two columns and of the last two.
float determinant(mat4 m) {
    vec3 a = m[0].xyz, b = m[1].xyz, c = m[2].xyz, d = m[3].xyz;
    return dot(cross(a, b), c * m[3].w - d * m[2].w) + dot(cross(c, d), a * m[1].w - b * m[0].w);
}

#section desktop=140 es=300 widths=16,32,64 foldable

// Cramer's rule: the transposed matrix of cofactors, divided by the determinant.
mat2 inverse(mat2 m) { return mat2(m[1].y, -m[0].y, -m[1].x, m[0].x) / determinant(m); }

mat3 inverse(mat3 m) {
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return transpose(cofactors) * (1.0 / determinant(m));
}

// s, t, u and v hold the same twelve 2 × 2 minors as in `determinant`.
mat4 inverse(mat4 m) {
    vec3 a = m[0].xyz, b = m[1].xyz, c = m[2].xyz, d = m[3].xyz;
    vec3 s = cross(a, b), u = a * m[1].w - b * m[0].w;
    vec3 t = cross(c, d), v = c * m[3].w - d * m[2].w;
    mat4 cofactors = mat4(cross(b, v) + t * m[1].w, -dot(b, t),
                          cross(v, a) - t * m[0].w, dot(a, t),
                          cross(d, u) + s * m[3].w, -dot(d, s),
                          cross(u, c) - s * m[2].w, dot(c, s));
    return transpose(cofactors) * (1.0 / determinant(m));
}
