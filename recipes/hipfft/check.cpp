// Checks transforms, whose kernels rocFFT compiles, against the sums that define them.
#include "../checks/device_array.h"
#include <complex>
#include <hipfft/hipfft.h>

constexpr int kBatch = 3;

// Transforms each run of `length` complex numbers. Real and imaginary parts alternate.
template <class Real>
static std::vector<double> by_definition(const std::vector<Real> &input, int length, int sign) {
    std::vector<std::complex<long double>> roots;
    for (int step = 0; step < length; ++step)
        roots.push_back(std::polar(1.0L, sign * 2 * std::acos(-1.0L) * step / length));
    std::vector<double> output;
    for (size_t start = 0; start < input.size(); start += 2 * length)
        for (int frequency = 0; frequency < length; ++frequency) {
            std::complex<long double> sum;
            for (int time = 0; time < length; ++time) {
                const Real *parts = &input[start + 2 * time];
                sum += std::complex<long double>(parts[0], parts[1]) *
                       roots[frequency * time % length];
            }
            output.insert(output.end(), {double(sum.real()), double(sum.imag())});
        }
    return output;
}

template <class Real, class Complex>
static bool transforms(const char *name, hipfftType type,
                       hipfftResult (*execute)(hipfftHandle, Complex *, Complex *, int), int length,
                       int direction, double unit) {
    const std::vector<Real> signal = uniform<Real>(2 * length * kBatch);
    const DeviceArray<Real> input(signal), output(signal.size());
    hipfftHandle plan;
    TRY(hipfftPlan1d(&plan, length, type, kBatch));
    TRY(execute(plan, reinterpret_cast<Complex *>(input.data),
                reinterpret_cast<Complex *>(output.data), direction));
    // A twiddle factor's angle, of up to 2 pi, is rounded. Then each halving of the length rounds
    // that factor, two products and a sum.
    const double error = unit * (2 * M_PI + std::sqrt(4 * std::log2(length)));
    return matches(name, output.read(), by_definition(signal, length, direction), error);
}

int main() {
    const bool forward = transforms<float>("forward in fp32", HIPFFT_C2C, hipfftExecC2C, 1000,
                                           HIPFFT_FORWARD, kFloatUnit);
    const bool backward = transforms<double>("backward in fp64", HIPFFT_Z2Z, hipfftExecZ2Z, 100,
                                             HIPFFT_BACKWARD, kDoubleUnit);
    return forward && backward ? 0 : 1;
}
