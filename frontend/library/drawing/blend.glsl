// Blending (section 17.3.6).

uniform vec4 blend_constant;

struct Operands { vec4 source, second_source, destination, constant; };

// A colour times its blend factor. A factor is a base, plus ONE_MINUS if it is subtracted from 1.
vec4 weighted(vec4 color, int factor, Operands given) {
    int base = factor & ~ONE_MINUS;
    vec4 value = base == SRC_COLOR      ? given.source
               : base == SRC_ALPHA      ? given.source.aaaa
               : base == DST_COLOR      ? given.destination
               : base == DST_ALPHA      ? given.destination.aaaa
               : base == CONSTANT_COLOR ? given.constant
               : base == CONSTANT_ALPHA ? given.constant.aaaa
               : base == SRC1_COLOR     ? given.second_source
               : base == SRC1_ALPHA     ? given.second_source.aaaa
               : vec4(vec3(min(given.source.a, 1.0 - given.destination.a)), 1.0);
    // Zero leaves nothing even of an infinity.
    return factor == ZERO ? vec4(0.0)
         : factor == ONE  ? color
         : color * (factor == base ? value : 1.0 - value);
}

vec4 blend(Operands given, int source_factor, int destination_factor, int equation) {
    vec4 source = weighted(given.source, source_factor, given);
    vec4 destination = weighted(given.destination, destination_factor, given);
    return equation == FUNC_ADD              ? source + destination
         : equation == FUNC_SUBTRACT         ? source - destination
         : equation == FUNC_REVERSE_SUBTRACT ? destination - source
         : equation == MIN                   ? min(given.source, given.destination)
         : max(given.source, given.destination);
}

#ifdef ADVANCED_BLEND
#include "blend_advanced.glsl"
#else
vec4 blend(Operands given) {
    return vec4(blend(given, COLOR_BLEND).rgb, blend(given, ALPHA_BLEND).a);
}
#endif
