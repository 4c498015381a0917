// What the recipes' test programs share: seeded inputs, and comparing a result with a reference.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

// Ends the program if a call returns anything but zero.
#define TRY(call) end_if(static_cast<int>(call), #call)

inline void end_if(int status, const char *call) {
    if (status == 0)
        return;
    std::fprintf(stderr, "%s gave %d\n", call, status);
    std::exit(1);
}

// What one rounding to each type can lose.
constexpr double kHalfUnit = 0x1p-11, kFloatUnit = 0x1p-24, kDoubleUnit = 0x1p-53;

// Returns values from -1 to 1. They are the same in every run, and differ from call to call.
template <class T> std::vector<T> uniform(size_t count) {
    static std::mt19937 bits;
    std::vector<T> values(count);
    for (T &value : values)
        value = static_cast<T>(bits() * 0x1p-31 - 1);
    return values;
}

// Prints the element that is furthest from its reference, and returns whether all are within
// their tolerances. A NaN is within none.
template <class Actual, class Expected>
bool within(const std::string &name, const std::vector<Actual> &actual,
            const std::vector<Expected> &expected, const std::vector<double> &tolerances) {
    TRY(actual.empty() || actual.size() != expected.size());
    size_t worst = 0;
    double most = 0;
    for (size_t at = 0; at < actual.size() && !std::isnan(most); ++at) {
        const double error = std::abs(double(actual[at]) - double(expected[at]));
        const double share = error == 0 ? 0 : error / tolerances[at];
        if (!(share <= most)) {
            most = share;
            worst = at;
        }
    }
    const bool is_right = most <= 1;
    std::printf("%s: %s. Element %zu of %zu is %.10g for %.10g, off by %.2g tolerances.\n",
                name.c_str(), is_right ? "right" : "WRONG", worst, actual.size(),
                double(actual[worst]), double(expected[worst]), most);
    std::fflush(stdout);
    return is_right;
}

// Allows each element 4 * `error` * (|expected| + rms), as rocsmith does for a workload. `error` is
// the typical relative error, and the 4 covers the worst of many elements. Zero asks for equality.
template <class Actual, class Expected>
bool matches(const std::string &name, const std::vector<Actual> &actual,
             const std::vector<Expected> &expected, double error) {
    double squares = 0;
    for (const double value : expected)
        squares += value * value;
    // A reference of zeros, or with a value that is not finite, would prove nothing.
    TRY(!std::isnormal(squares));
    const double rms = std::sqrt(squares / expected.size());
    std::vector<double> tolerances;
    for (const double value : expected)
        tolerances.push_back(4 * error * (std::abs(value) + rms));
    return within(name, actual, expected, tolerances);
}
