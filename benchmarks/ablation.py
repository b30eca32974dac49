"""What a second thread, divergence analysis and forced unrolling are each worth at run time."""

from statistics import geometric_mean

from workloads import SHADERS, best_ms, on_glslc, uniforms_for

REPEAT = 40


def main() -> None:
    def ms(path, *variants):
        jobs = [on_glslc(path, uniforms_for(path), **options) for options in variants]
        return best_ms(*[job.work for job in jobs], repeat=REPEAT)

    print(f"{'':18}two threads   slowdown without divergence")
    ratios = []
    for path in SHADERS:
        one, two, blind = ms(
            path, {"threads": 1}, {"threads": 2}, {"threads": 2, "disable": ["divergence"]}
        )
        ratios.append((one / two, blind / two))
        print(f"{path.name:18}{ratios[-1][0]:10.2f}x{ratios[-1][1]:14.2f}x")
    threads, divergence = map(geometric_mean, zip(*ratios, strict=True))
    print(f"{'geomean':18}{threads:10.2f}x{divergence:14.2f}x")
    (pcf,) = [path for path in SHADERS if path.stem == "pcf"]
    for target in "i965", "gles2":
        forced, rolled = ms(
            pcf, {"target": target}, {"target": target, "disable": ["force-unroll"]}
        )
        times = f"{rolled:.1f} ms without force-unroll, {forced:.1f} ms with it"
        print(f"pcf.frag on {target}: {times}, {rolled / forced:.2f}x")


if __name__ == "__main__":
    main()
