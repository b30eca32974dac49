// The advanced blend equations of OpenGL ES 3.2 and GL_KHR_blend_equation_advanced.
//
// ADVANCED_BLEND is the equation. There are no factors, and colours are premultiplied by alpha.

float least(vec3 color) { return min(color.r, min(color.g, color.b)); }
float most(vec3 color) { return max(color.r, max(color.g, color.b)); }
float luminosity(vec3 color) { return dot(color, vec3(0.30, 0.59, 0.11)); }

// `color` with the luminosity of `other`, and pulled towards grey until it fits in 0..1.
vec3 with_luminosity(vec3 color, vec3 other) {
    color += luminosity(other) - luminosity(color);
    float grey = luminosity(color), low = least(color), high = most(color);
    if (low < 0.0) return grey + (color - grey) * grey / (grey - low);
    if (high > 1.0) return grey + (color - grey) * (1.0 - grey) / (high - grey);
    return color;
}

vec3 with_saturation(vec3 color, vec3 other) {
    float range = most(color) - least(color);
    return range > 0.0 ? (color - least(color)) * (most(other) - least(other)) / range : vec3(0.0);
}

float hard_light(float s, float d) {
    return s <= 0.5 ? 2.0 * s * d : 1.0 - 2.0 * (1.0 - s) * (1.0 - d);
}

float soft_light(float s, float d) {
    float change = s <= 0.5  ? d * (1.0 - d)
                 : d <= 0.25 ? d * ((16.0 * d - 12.0) * d + 3.0)
                 : sqrt(d) - d;
    return d + (2.0 * s - 1.0) * change;
}

// One channel of the source and the destination, under an equation that treats channels apart.
float overlap(float s, float d) {
    switch (ADVANCED_BLEND) {
    case MULTIPLY: return s * d;
    case SCREEN: return s + d - s * d;
    case OVERLAY: return hard_light(d, s);
    case DARKEN: return min(s, d);
    case LIGHTEN: return max(s, d);
    case COLORDODGE: return d <= 0.0 ? 0.0 : s < 1.0 ? min(1.0, d / (1.0 - s)) : 1.0;
    case COLORBURN: return d >= 1.0 ? 1.0 : s > 0.0 ? 1.0 - min(1.0, (1.0 - d) / s) : 0.0;
    case HARDLIGHT: return hard_light(s, d);
    case SOFTLIGHT: return soft_light(s, d);
    case DIFFERENCE: return abs(d - s);
    default: return s + d - 2.0 * s * d;  // EXCLUSION
    }
}

// The colour of the part of a pixel that both the source and the destination cover.
vec3 overlap(vec3 s, vec3 d) {
    switch (ADVANCED_BLEND) {
    case HSL_HUE: return with_luminosity(with_saturation(s, d), d);
    case HSL_SATURATION: return with_luminosity(with_saturation(d, s), d);
    case HSL_COLOR: return with_luminosity(s, d);
    case HSL_LUMINOSITY: return with_luminosity(d, s);
    default: return vec3(overlap(s.r, d.r), overlap(s.g, d.g), overlap(s.b, d.b));
    }
}

vec3 straight(vec4 color) { return color.a == 0.0 ? vec3(0.0) : color.rgb / color.a; }

vec4 blend(Operands given) {
    vec3 s = straight(given.source), d = straight(given.destination);
    float both = given.source.a * given.destination.a;
    return vec4(overlap(s, d), 1.0) * both
         + vec4(s, 1.0) * (given.source.a * (1.0 - given.destination.a))
         + vec4(d, 1.0) * (given.destination.a * (1.0 - given.source.a));
}
