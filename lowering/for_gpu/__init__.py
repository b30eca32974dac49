"""What the writers of GLSL and of SPIR-V share: SSA as a GPU's compiler wants it.

`prepare` removes what only the CPU needs. `regroup` and `join` make vectors of the scalars again,
in the form that `plan` defines, and `paths` finds the variable and member behind each access.
"""
