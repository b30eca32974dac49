// 8.10 Atomic counter functions. A counter is stored like an image of one word.

#define COUNTER(c) __writable_units[__handle(c).x + 1].words[0]

#section desktop=420 es=310 extensions=ARB_shader_atomic_counters late

uint atomicCounterIncrement(atomic_uint c) { return atomicAdd(COUNTER(c), 1u); }
uint atomicCounterDecrement(atomic_uint c) { return atomicAdd(COUNTER(c), 0xFFFFFFFFu) - 1u; }
uint atomicCounter(atomic_uint c) { return COUNTER(c); }

#section desktop=460 late

uint atomicCounterAdd(atomic_uint c, uint data) { return atomicAdd(COUNTER(c), data); }
uint atomicCounterSubtract(atomic_uint c, uint data) { return atomicAdd(COUNTER(c), -data); }
uint atomicCounterMin(atomic_uint c, uint data) { return atomicMin(COUNTER(c), data); }
uint atomicCounterMax(atomic_uint c, uint data) { return atomicMax(COUNTER(c), data); }
uint atomicCounterAnd(atomic_uint c, uint data) { return atomicAnd(COUNTER(c), data); }
uint atomicCounterOr(atomic_uint c, uint data) { return atomicOr(COUNTER(c), data); }
uint atomicCounterXor(atomic_uint c, uint data) { return atomicXor(COUNTER(c), data); }
uint atomicCounterExchange(atomic_uint c, uint data) { return atomicExchange(COUNTER(c), data); }
uint atomicCounterCompSwap(atomic_uint c, uint compare, uint data) {
    return atomicCompSwap(COUNTER(c), compare, data);
}

#section extensions=ARB_shader_atomic_counter_ops late

uint atomicCounterAddARB(atomic_uint c, uint data) { return atomicCounterAdd(c, data); }
uint atomicCounterSubtractARB(atomic_uint c, uint data) { return atomicCounterSubtract(c, data); }
uint atomicCounterMinARB(atomic_uint c, uint data) { return atomicCounterMin(c, data); }
uint atomicCounterMaxARB(atomic_uint c, uint data) { return atomicCounterMax(c, data); }
uint atomicCounterAndARB(atomic_uint c, uint data) { return atomicCounterAnd(c, data); }
uint atomicCounterOrARB(atomic_uint c, uint data) { return atomicCounterOr(c, data); }
uint atomicCounterXorARB(atomic_uint c, uint data) { return atomicCounterXor(c, data); }
uint atomicCounterExchangeARB(atomic_uint c, uint data) { return atomicCounterExchange(c, data); }
uint atomicCounterCompSwapARB(atomic_uint c, uint compare, uint data) {
    return atomicCounterCompSwap(c, compare, data);
}

// 8.11 Atomic memory functions.

#trait scoped atomicAdd atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExchange
#trait scoped atomicCompSwap

#section desktop=430 es=310 extensions=ARB_shader_storage_buffer_object,ARB_compute_shader
    or extensions=EXT_shader_atomic_int64 widths=64

integer atomicAdd(memory integer mem, integer data) { return __atomic_iadd(mem, data); }
int atomicMin(memory int mem, int data) { return __atomic_imin(mem, data); }
uint atomicMin(memory uint mem, uint data) { return __atomic_umin(mem, data); }
int atomicMax(memory int mem, int data) { return __atomic_imax(mem, data); }
uint atomicMax(memory uint mem, uint data) { return __atomic_umax(mem, data); }
integer atomicAnd(memory integer mem, integer data) { return __atomic_iand(mem, data); }
integer atomicOr(memory integer mem, integer data) { return __atomic_ior(mem, data); }
integer atomicXor(memory integer mem, integer data) { return __atomic_ixor(mem, data); }
integer atomicExchange(memory integer mem, integer data) { return __atomic_exchange(mem, data); }
integer atomicCompSwap(memory integer mem, integer compare, integer data) {
    return __atomic_comp_swap(mem, compare, data);
}

#section extensions=EXT_shader_atomic_float widths=32,64
    or extensions=EXT_shader_atomic_float2 widths=16

float atomicAdd(memory float mem, float data) { return __atomic_fadd(mem, data); }
float atomicExchange(memory float mem, float data) { return __atomic_exchange(mem, data); }

#section extensions=EXT_shader_atomic_float2 widths=16,32,64

float atomicMin(memory float mem, float data) { return __atomic_fmin(mem, data); }
float atomicMax(memory float mem, float data) { return __atomic_fmax(mem, data); }

// GL_KHR_memory_scope_semantics. An atomic load is an update that changes nothing.

#trait only_loads atomicLoad imageAtomicLoad
#trait only_stores atomicStore imageAtomicStore

#define ORDERING scope int32_t scope, storage int32_t storage, semantics int32_t sem

#section extensions=KHR_memory_scope_semantics or extensions=EXT_shader_atomic_int64 widths=64

integer atomicLoad(memory integer mem, ORDERING) { return __atomic_ior(mem, integer(0)); }
void atomicStore(memory integer mem, integer data, ORDERING) { __atomic_exchange(mem, data); }

#section extensions=EXT_shader_atomic_float widths=32,64
    or extensions=EXT_shader_atomic_float2 widths=16

float atomicLoad(memory float mem, ORDERING) { return __atomic_fadd(mem, -0.0); }
void atomicStore(memory float mem, float data, ORDERING) { __atomic_exchange(mem, data); }
