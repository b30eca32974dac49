// 8.13 Geometry shader functions.

#section desktop=150 es=320 extensions=EXT_geometry_shader,OES_geometry_shader stage=geom emits

void EmitVertex() { __emit_vertex(0); }
void EndPrimitive() { __end_primitive(0); }

#section desktop=400 extensions=ARB_gpu_shader5 stage=geom emits

void EmitStreamVertex(const int number) { __emit_vertex(number); }
void EndStreamPrimitive(const int number) { __end_primitive(number); }

// 8.16 Shader invocation control functions.

#section desktop=430 es=310 extensions=ARB_compute_shader stage=comp
    or desktop=150 es=310 stage=tesc

void barrier() { __barrier(); }

// 8.17 Shader memory control functions. The engines never reorder an invocation's accesses, so
// these only restrain the optimiser.

#section desktop=430 es=310 extensions=ARB_compute_shader stage=comp

void memoryBarrierShared() { __fence(); }
void groupMemoryBarrier() { __fence(); }

#section desktop=420 es=310 extensions=ARB_shader_image_load_store,ARB_compute_shader

void memoryBarrier() { __fence(); }

#section desktop=430 es=310 extensions=ARB_compute_shader

void memoryBarrierAtomicCounter() { __fence(); }
void memoryBarrierBuffer() { __fence(); }
void memoryBarrierImage() { __fence(); }

// GL_KHR_memory_scope_semantics. The checker turns a control barrier for the whole workgroup into
// `barrier()`, so this one is for a subgroup.

#trait subgroup_barrier controlBarrier
#section extensions=KHR_memory_scope_semantics

void memoryBarrier(ORDERING) { __fence(); }
void controlBarrier(scope int execution, ORDERING) { __fence(); }

// 8.19 Shader invocation group functions.

#section desktop=460

bool anyInvocation(bool value) { return __vote_any(value); }
bool allInvocations(bool value) { return subgroupAll(value); }
bool allInvocationsEqual(bool value) { return subgroupAllEqual(value); }

#section extensions=ARB_shader_group_vote

bool anyInvocationARB(bool value) { return __vote_any(value); }
bool allInvocationsARB(bool value) { return subgroupAll(value); }
bool allInvocationsEqualARB(bool value) { return subgroupAllEqual(value); }

#section extensions=EXT_shader_group_vote

bool anyInvocationEXT(bool value) { return __vote_any(value); }
bool allInvocationsEXT(bool value) { return subgroupAll(value); }
bool allInvocationsEqualEXT(bool value) { return subgroupAllEqual(value); }

#section extensions=ARB_shader_ballot

uint64_t ballotARB(bool value) { return pack64(subgroupBallot(value).xy); }
genNumberType readInvocationARB(genNumberType value, uint index) { return __shuffle(value, index); }
genNumberType readFirstInvocationARB(genNumberType value) { return __read_first(value); }

// The clock has 32 bits.

#section extensions=ARB_shader_clock

uvec2 clock2x32ARB() { return uvec2(__clock(), 0u); }
uint64_t clockARB() { return pack64(clock2x32ARB()); }

#section extensions=EXT_shader_realtime_clock

uvec2 clockRealtime2x32EXT() { return uvec2(__clock(), 0u); }
uint64_t clockRealtimeEXT() { return pack64(clockRealtime2x32EXT()); }

// These are hints to an optimiser, and change no value.

#section extensions=EXT_expect_assume widths=8,16,32,64

void assumeEXT(bool condition) {}
genBitsType expectEXT(genBitsType value, genBitsType expected) { return value; }
