// 8.7 Vector relational functions.

#section desktop=110 es=100 widths=8,16,32,64 foldable

bvec lessThan(vec x, vec y) { return __flt(x, y); }
bvec lessThan(ivec x, ivec y) { return __ilt(x, y); }
bvec lessThanEqual(vec x, vec y) { return __fle(x, y); }
bvec lessThanEqual(ivec x, ivec y) { return __ile(x, y); }
bvec greaterThan(vec x, vec y) { return __fgt(x, y); }
bvec greaterThan(ivec x, ivec y) { return __igt(x, y); }
bvec greaterThanEqual(vec x, vec y) { return __fge(x, y); }
bvec greaterThanEqual(ivec x, ivec y) { return __ige(x, y); }

bvec equal(vec x, vec y) { return __feq(x, y); }
bvec equal(ivec x, ivec y) { return __ieq(x, y); }
bvec equal(bvec x, bvec y) { return __ieq(x, y); }
bvec notEqual(vec x, vec y) { return __fneu(x, y); }
bvec notEqual(ivec x, ivec y) { return __ine(x, y); }
bvec notEqual(bvec x, bvec y) { return __ine(x, y); }

bool any(bvec2 x) { return __ior(x.x, x.y); }
bool any(bvec3 x) { return __ior(__ior(x.x, x.y), x.z); }
bool any(bvec4 x) { return __ior(__ior(x.x, x.y), __ior(x.z, x.w)); }
bool all(bvec2 x) { return __iand(x.x, x.y); }
bool all(bvec3 x) { return __iand(__iand(x.x, x.y), x.z); }
bool all(bvec4 x) { return __iand(__iand(x.x, x.y), __iand(x.z, x.w)); }
bvec not(bvec x) { return __inot(x); }

#section desktop=130 es=300 extensions=EXT_gpu_shader4 widths=8,16,32,64 foldable

bvec lessThan(uvec x, uvec y) { return __ult(x, y); }
bvec lessThanEqual(uvec x, uvec y) { return __ule(x, y); }
bvec greaterThan(uvec x, uvec y) { return __ugt(x, y); }
bvec greaterThanEqual(uvec x, uvec y) { return __uge(x, y); }
bvec equal(uvec x, uvec y) { return __ieq(x, y); }
bvec notEqual(uvec x, uvec y) { return __ine(x, y); }
