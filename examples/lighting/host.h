/* The host's side of the block in ball.frag:  glslc layout ball.frag --against host.h  */
#ifndef HOST_H
#define HOST_H

#include <stdalign.h>
#include <stdint.h>

#define MAX_LIGHTS 4

typedef struct { float x, y, z; } Vector;

typedef struct {
    alignas(16) Vector position;
    float range;
    Vector color;
} Light;

typedef struct {
    alignas(16) Vector color;
    float roughness;
    uint32_t metal;
} Material;

typedef struct {
    int32_t lightCount;
    alignas(16) Vector eye;
    Material material;
    Light lights[MAX_LIGHTS];
} Scene;

#endif
