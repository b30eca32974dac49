import pytest

from glslc.ir.versions import NEVER, VULKAN, Availability, Language, Profile, TargetEnv

OLD = Availability(110, 100, core_until=140, es_until=300)
NEW = Availability(400, NEVER, "ARB_gpu_shader5 OES_gpu_shader5")


@pytest.mark.parametrize(
    ("language", "feature", "lack"),
    [
        (Language(460, Profile.COMPATIBILITY), OLD, None),
        (Language(330, Profile.CORE), OLD, "was removed in GLSL 1.40 core"),
        (Language(300, Profile.ES), OLD, "was removed in GLSL ES 3.00"),
        (Language(400, Profile.CORE), NEW, None),
        (Language(330, Profile.CORE, extensions=frozenset({"ARB_gpu_shader5"})), NEW, None),
        (Language(330, Profile.CORE), NEW, "requires GLSL 4.00 or GL_ARB_gpu_shader5"),
        (Language(310, Profile.ES), NEW, "requires GL_OES_gpu_shader5"),
        (Language(100, Profile.ES), NEW, "is not available in GLSL ES 1.00"),
        (Language(450), VULKAN, None),
        (Language(450, target_env=TargetEnv.OPENGL), VULKAN, "is only for Vulkan"),
    ],
)
def test_availability(language, feature, lack):
    assert (None if language.has(feature) else language.lacks(feature)) == lack
