// The stencil and depth tests (sections 17.3.3 and 17.3.4). Coverage applies them before the
// fragment shader if nothing could tell the difference, and otherwise they follow it.

buffer Depths { float depths[]; };
buffer Stencils { uint8_t stencils[]; };

// A comparison has a bit for each relation that passes: less, equal and greater.
#define HOLDS(comparison, a, b) \
    ((comparison & 1) != 0 && a < b || (comparison & 2) != 0 && a == b || \
     (comparison & 4) != 0 && !(a <= b))

#if STENCIL_TEST
struct Stencil { int comparison, reference, read_mask, write_mask, fail, depth_fail, depth_pass; };
uniform Stencil faces[2];  // Front, then back.

int operate(int operation, int stored, int reference) {
    return operation == ZERO      ? 0
         : operation == REPLACE   ? reference
         : operation == INCR      ? min(stored + 1, 255)
         : operation == INCR_WRAP ? stored + 1
         : operation == DECR      ? max(stored - 1, 0)
         : operation == DECR_WRAP ? stored - 1
         : operation == INVERT    ? ~stored
         : stored;
}
#endif

// Whether a sample passes. What the framebuffer holds for it is brought up to date.
bool passes(float depth, bool front, inout float stored_depth, inout int stored_stencil) {
    depth = saturate(depth);
    bool passed = READS_DEPTH == 0 || HOLDS(DEPTH_COMPARISON, depth, stored_depth);
#if STENCIL_TEST
    Stencil face = front ? faces[0] : faces[1];
    int reference = face.reference & face.read_mask, found = stored_stencil & face.read_mask;
    bool matches = HOLDS(face.comparison, reference, found);
    int operation = !matches ? face.fail : passed ? face.depth_pass : face.depth_fail;
    int changed = operate(operation, stored_stencil, face.reference) ^ stored_stencil;
    stored_stencil ^= changed & face.write_mask;
    passed = passed && matches;
#endif
    if (passed) stored_depth = depth;
    return passed;
}
