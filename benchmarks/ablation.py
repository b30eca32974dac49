"""What a second thread, divergence analysis and forced unrolling are each worth at run time."""

from statistics import geometric_mean

from workloads import SHADERS, best_ms, on_glslc, uniforms_for

REPEAT = 15


def main() -> None:
    def ms(path, **options):
        return best_ms(on_glslc(path, uniforms_for(path), **options).work, REPEAT)

    print(f"{'':18}two threads   slowdown without divergence")
    ratios = []
    for path in SHADERS:
        one, two = ms(path, threads=1), ms(path, threads=2)
        ratios.append((one / two, ms(path, threads=2, disable=["divergence"]) / two))
        print(f"{path.name:18}{ratios[-1][0]:10.2f}x{ratios[-1][1]:14.2f}x")
    threads, divergence = map(geometric_mean, zip(*ratios, strict=True))
    print(f"{'geomean':18}{threads:10.2f}x{divergence:14.2f}x")
    (pcf,) = [path for path in SHADERS if path.stem == "pcf"]
    for target in "i965", "gles2":
        forced, rolled = (ms(pcf, target=target, disable=off) for off in ([], ["force-unroll"]))
        times = f"{rolled:.1f} ms without force-unroll, {forced:.1f} ms with it"
        print(f"pcf.frag on {target}: {times}, {rolled / forced:.2f}x")


if __name__ == "__main__":
    main()
