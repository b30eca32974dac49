#version 450
// The shadow pass keeps only depths, so linking removes every varying from mesh.vert.

void main() {}
