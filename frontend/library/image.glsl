// 8.12 Image functions. A cube image is six layers.

#define IMAGES 1D,2D,3D,2DRect,Cube,Buffer,1DArray,2DArray,CubeArray
#define TEXEL_AT(s, P) __locate(VIEW(s), __pad(P), 0)
#define IMAGE_WORD(s, P) __writable_units[__handle(s).x + 1].words[TEXEL_AT(s, P)]
#define SAMPLE_WORD(s, P, index) __writable_units[__handle(s).x + 1].words[SAMPLE_AT(s, P, index)]

#section desktop=430 es=310 extensions=ARB_shader_image_size late

Size imageSize(gimage<IMAGES,MULTISAMPLED> s) { return Size(__extent(VIEW(s), 0)); }

#section desktop=450 extensions=ARB_shader_texture_image_samples late

int imageSamples(gimage<MULTISAMPLED> s) { return __samples(VIEW(s)); }

#trait highp imageSize
#trait loads_image imageLoad
#section desktop=420 es=310 extensions=ARB_shader_image_load_store late

gvec4 imageLoad(reads gimage<IMAGES> s, Texel P) {
    return AS_RESULT(__load_image(VIEW(s), TEXEL_AT(s, P)));
}
gvec4 imageLoad(reads gimage<MULTISAMPLED> s, Texel P, int index) {
    return AS_RESULT(__load_image(VIEW(s), SAMPLE_AT(s, P, index)));
}
void imageStore(writes gimage<IMAGES> s, Texel P, gvec4 data) {
    __store_image(VIEW(s), TEXEL_AT(s, P), AS_BITS(data));
}
void imageStore(writes gimage<MULTISAMPLED> s, Texel P, int index, gvec4 data) {
    __store_image(VIEW(s), SAMPLE_AT(s, P, index), AS_BITS(data));
}

#trait scoped imageAtomicAdd imageAtomicMin imageAtomicMax imageAtomicAnd imageAtomicOr
#trait scoped imageAtomicXor imageAtomicExchange imageAtomicCompSwap
#section desktop=420 es=320 extensions=ARB_shader_image_load_store,OES_shader_image_atomic late

gscalar imageAtomicAdd(updates iuimage<IMAGES> s, Texel P, gscalar data) {
    return gscalar(atomicAdd(IMAGE_WORD(s, P), uint(data)));
}
gscalar imageAtomicAdd(updates iuimage<MULTISAMPLED> s, Texel P, int index, gscalar data) {
    return gscalar(atomicAdd(SAMPLE_WORD(s, P, index), uint(data)));
}
int imageAtomicMin(updates iimage<IMAGES> s, Texel P, int data) {
    return int(__atomic_imin(IMAGE_WORD(s, P), uint(data)));
}
int imageAtomicMin(updates iimage<MULTISAMPLED> s, Texel P, int index, int data) {
    return int(__atomic_imin(SAMPLE_WORD(s, P, index), uint(data)));
}
uint imageAtomicMin(updates uimage<IMAGES> s, Texel P, uint data) {
    return atomicMin(IMAGE_WORD(s, P), data);
}
uint imageAtomicMin(updates uimage<MULTISAMPLED> s, Texel P, int index, uint data) {
    return atomicMin(SAMPLE_WORD(s, P, index), data);
}
int imageAtomicMax(updates iimage<IMAGES> s, Texel P, int data) {
    return int(__atomic_imax(IMAGE_WORD(s, P), uint(data)));
}
int imageAtomicMax(updates iimage<MULTISAMPLED> s, Texel P, int index, int data) {
    return int(__atomic_imax(SAMPLE_WORD(s, P, index), uint(data)));
}
uint imageAtomicMax(updates uimage<IMAGES> s, Texel P, uint data) {
    return atomicMax(IMAGE_WORD(s, P), data);
}
uint imageAtomicMax(updates uimage<MULTISAMPLED> s, Texel P, int index, uint data) {
    return atomicMax(SAMPLE_WORD(s, P, index), data);
}
gscalar imageAtomicAnd(updates iuimage<IMAGES> s, Texel P, gscalar data) {
    return gscalar(atomicAnd(IMAGE_WORD(s, P), uint(data)));
}
gscalar imageAtomicAnd(updates iuimage<MULTISAMPLED> s, Texel P, int index, gscalar data) {
    return gscalar(atomicAnd(SAMPLE_WORD(s, P, index), uint(data)));
}
gscalar imageAtomicOr(updates iuimage<IMAGES> s, Texel P, gscalar data) {
    return gscalar(atomicOr(IMAGE_WORD(s, P), uint(data)));
}
gscalar imageAtomicOr(updates iuimage<MULTISAMPLED> s, Texel P, int index, gscalar data) {
    return gscalar(atomicOr(SAMPLE_WORD(s, P, index), uint(data)));
}
gscalar imageAtomicXor(updates iuimage<IMAGES> s, Texel P, gscalar data) {
    return gscalar(atomicXor(IMAGE_WORD(s, P), uint(data)));
}
gscalar imageAtomicXor(updates iuimage<MULTISAMPLED> s, Texel P, int index, gscalar data) {
    return gscalar(atomicXor(SAMPLE_WORD(s, P, index), uint(data)));
}
gscalar imageAtomicExchange(updates iuimage<IMAGES> s, Texel P, gscalar data) {
    return gscalar(atomicExchange(IMAGE_WORD(s, P), uint(data)));
}
gscalar imageAtomicExchange(updates iuimage<MULTISAMPLED> s, Texel P, int index, gscalar data) {
    return gscalar(atomicExchange(SAMPLE_WORD(s, P, index), uint(data)));
}
gscalar imageAtomicCompSwap(updates iuimage<IMAGES> s, Texel P, gscalar compare, gscalar data) {
    return gscalar(atomicCompSwap(IMAGE_WORD(s, P), uint(compare), uint(data)));
}
gscalar imageAtomicCompSwap(updates iuimage<MULTISAMPLED> s, Texel P, int index, gscalar compare,
                            gscalar data) {
    return gscalar(atomicCompSwap(SAMPLE_WORD(s, P, index), uint(compare), uint(data)));
}

#section desktop=450 es=320 extensions=ARB_ES3_1_compatibility,OES_shader_image_atomic late

float imageAtomicExchange(updates image<IMAGES> s, Texel P, float data) {
    return uintBitsToFloat(atomicExchange(IMAGE_WORD(s, P), floatBitsToUint(data)));
}
float imageAtomicExchange(updates image<MULTISAMPLED> s, Texel P, int index, float data) {
    return uintBitsToFloat(atomicExchange(SAMPLE_WORD(s, P, index), floatBitsToUint(data)));
}

#section extensions=EXT_shader_atomic_float late

float imageAtomicAdd(updates image<IMAGES> s, Texel P, float data) {
    return __atomic_fadd(IMAGE_WORD(s, P), data);
}
float imageAtomicAdd(updates image<MULTISAMPLED> s, Texel P, int index, float data) {
    return __atomic_fadd(SAMPLE_WORD(s, P, index), data);
}

#section extensions=EXT_shader_atomic_float2 late

float imageAtomicMin(updates image<IMAGES> s, Texel P, float data) {
    return __atomic_fmin(IMAGE_WORD(s, P), data);
}
float imageAtomicMin(updates image<MULTISAMPLED> s, Texel P, int index, float data) {
    return __atomic_fmin(SAMPLE_WORD(s, P, index), data);
}
float imageAtomicMax(updates image<IMAGES> s, Texel P, float data) {
    return __atomic_fmax(IMAGE_WORD(s, P), data);
}
float imageAtomicMax(updates image<MULTISAMPLED> s, Texel P, int index, float data) {
    return __atomic_fmax(SAMPLE_WORD(s, P, index), data);
}

// The texel of an atomic format is one word, so a plain access to it is already atomic.

#trait loads_image imageAtomicLoad
#section extensions=KHR_memory_scope_semantics late

gscalar imageAtomicLoad(updates gimage<IMAGES> s, Texel P, ORDERING) { return imageLoad(s, P).x; }
gscalar imageAtomicLoad(updates gimage<MULTISAMPLED> s, Texel P, int index, ORDERING) {
    return imageLoad(s, P, index).x;
}
void imageAtomicStore(updates gimage<IMAGES> s, Texel P, gscalar data, ORDERING) {
    imageStore(s, P, gvec4(data));
}
void imageAtomicStore(updates gimage<MULTISAMPLED> s, Texel P, int index, gscalar data, ORDERING) {
    imageStore(s, P, index, gvec4(data));
}
