// 8.5 Geometric functions.

#section desktop=110 es=100 widths=16,32,64 foldable

float dot(float x, float y) { return x * y; }
float dot(vec2 x, vec2 y) { return fma(x.y, y.y, x.x * y.x); }
float dot(vec3 x, vec3 y) { return fma(x.z, y.z, fma(x.y, y.y, x.x * y.x)); }
float dot(vec4 x, vec4 y) { return fma(x.w, y.w, fma(x.z, y.z, fma(x.y, y.y, x.x * y.x))); }

float length(float x) { return abs(x); }
float length(vec x) { return sqrt(dot(x, x)); }
float distance(genFType p0, genFType p1) { return length(p0 - p1); }

// This avoids fma, so that the cross product of a vector with itself is zero.
vec3 cross(vec3 x, vec3 y) { return x.yzx * y.zxy - y.yzx * x.zxy; }

float normalize(float x) { return x / abs(x); }
vec normalize(vec x) { return x * inversesqrt(dot(x, x)); }

genFType faceforward(genFType N, genFType I, genFType Nref) {
    return __bcsel(dot(Nref, I) < 0.0, N, -N);
}

genFType reflect(genFType I, genFType N) { return fma(genFType(-2.0 * dot(N, I)), N, I); }

genFType refract(genFType I, genFType N, float eta) {
    float cosine = dot(N, I);
    float k = fma(eta * eta, fma(cosine, cosine, -1.0), 1.0);
    return __bcsel(k < 0.0, genFType(0.0), fma(genFType(-fma(eta, cosine, sqrt(k))), N, eta * I));
}
