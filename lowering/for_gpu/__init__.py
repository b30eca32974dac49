"""What the writers of GLSL and of SPIR-V share: the step from scalar SSA to a `Plan` of vectors.

prepare   Removes from the SSA what only the CPU needs.
plan      The result: statements, most of them packs of scalars that one operation computes.
regroup   Makes the plan, with a pack for each operation that the author wrote on vectors.
join      Merges more packs, where the author wrote a vector scalar by scalar.
paths     Finds the variable and the member behind an access or a value.
source    What a writer looks up in the tree IR.
streams   Names the ops with which a geometry shader emits.
"""
