# A feature brings those that it needs through any number of steps, and goes with any of them.
round() {
    echo 'define <8 x float> @f(<8 x float> %x) {
      %r = call <8 x float> @llvm.floor.v8f32(<8 x float> %x)
      ret <8 x float> %r
    }' | $LLC -mtriple=x86_64-linux-gnu -o a.s "$@"
}
for features in +avx512f +vaes +avx2; do
    round -mattr=$features
    grep -q 'vroundps.*ymm' a.s
done
for features in +avx2,-sse4.1 +avx2,-sse3; do
    round -mattr=$features
    lacks 'ymm|round' a.s
done
