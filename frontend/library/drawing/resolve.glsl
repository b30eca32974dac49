// Resolving: gives each pixel the mean of its samples, in linear light (section 17.3.10).
//
// A workgroup takes PER_GROUP consecutive pixels. Each has COUNT samples, averaged in the type MEAN.

#include "common.glsl"

uniform int pixels;

// The host includes `attachment.glsl` twice after this file: for the samples, and for the image.
MEAN read_samples(int index);
void write_image(int index, MEAN color, vec4 second_source);

void main() {
    for (int first = GROUP * PER_GROUP; first < min(GROUP * PER_GROUP + PER_GROUP, pixels); first += LANES) {
        int pixel = first + LANE;
        MEAN parts[COUNT];
        EACH(s, COUNT) parts[s] = read_samples(pixel * COUNT + s);
        // Halving in pairs leaves equal samples exactly as they are.
        EACH(round, findMSB(COUNT)) {
            EACH(i, COUNT >> round + 1) parts[i] = (parts[2 * i] + parts[2 * i + 1]) * 0.5;
        }
        if (pixel < pixels) write_image(pixel, parts[0], vec4(0.0));
    }
}
