// One colour attachment (sections 17.3.7 and 17.4.2). This file is included once for each.
//
// NUMBERED makes a name its own. STORED is the type of a channel, and COLOR that of the output.
// LARGEST is what stands for 1.0 in a normalised format, and is 0 in any other.
// CHANNELS counts them, SRGB says that they are so encoded, and BLENDED that writes are blended.
// COLOR_MASK has a bit for each channel that is written. shade.glsl explains FETCHES and IN_TURNS.

IN_TURNS buffer NUMBERED(Attachment) { STORED NUMBERED(channels)[][CHANNELS]; };

#if BLENDED || FETCHES
COLOR NUMBERED(read)(int index) {
    STORED stored[CHANNELS] = NUMBERED(channels)[index];
    COLOR color = COLOR(0, 0, 0, 1);
    EACH(i, CHANNELS) color[i] = COLOR(stored[i]).x;
#if LARGEST
    EACH(i, CHANNELS) color[i] = normalised(color[i], LARGEST);
#endif
#if SRGB
    vec3 curved = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    color.rgb = mix(curved, color.rgb / 12.92, lessThanEqual(color.rgb, vec3(0.04045)));
#endif
    return color;
}
#endif

void NUMBERED(write)(int index, COLOR color, vec4 second_source) {
#if BLENDED && LARGEST
    color = blend(Operands(saturate(color), saturate(second_source), NUMBERED(read)(index),
                           saturate(blend_constant)));
#elif BLENDED
    color = blend(Operands(color, second_source, NUMBERED(read)(index), blend_constant));
#endif
#if SRGB
    vec3 curved = 1.055 * pow(saturate(color).rgb, vec3(1.0 / 2.4)) - 0.055;
    color.rgb = mix(curved, color.rgb * 12.92, lessThan(color.rgb, vec3(0.0031308)));
#endif
    STORED stored[CHANNELS];
#if LARGEST
    EACH(i, CHANNELS) stored[i] = STORED(quantised(color[i], LARGEST));
#else
    EACH(i, CHANNELS) stored[i] = STORED(color[i]);
#endif
    EACH(i, CHANNELS) if ((COLOR_MASK >> i & 1) != 0) NUMBERED(channels)[index][i] = stored[i];
}

#undef NUMBERED
#undef STORED
#undef CHANNELS
#undef COLOR
#undef LARGEST
#undef SRGB
#undef BLENDED
