// rocsmith-model-reader MODEL...
// Loads each model with frugally-deep and checks its test vectors. Exits 1 if any fails.
#include <stdexcept>

// frugally-deep indexes JSON without looking, so a model of another layout would abort the program.
#define JSON_ASSERT(condition)                                                                     \
    ((condition) ? void() : fail("a key that this reader needs is missing"))
[[noreturn]] static void fail(const char *reason) { throw std::runtime_error(reason); }

#include <fdeep/fdeep.hpp>

#include <fstream>
#include <iostream>

static std::string check(const char *path) {
    std::ifstream file(path);
    if (!file)
        throw std::runtime_error("cannot be opened");
    const auto data = nlohmann::json::parse(file);
    if (!data.contains("architecture"))
        return "metadata, with no network";
    fdeep::load_model(path, true, nullptr);
    return std::to_string(data.value("tests", nlohmann::json::array()).size()) + " test vectors";
}

int main(int count, char **paths) {
    if (count < 2) {
        std::cerr << "usage: rocsmith-model-reader MODEL...\n";
        return 2;
    }
    int status = 0;
    for (int i = 1; i < count; ++i) {
        try {
            const std::string result = check(paths[i]);
            std::cout << "ok " << paths[i] << ": " << result << std::endl;
        } catch (const std::exception &error) {
            std::cout << "FAIL " << paths[i] << ": " << error.what() << std::endl;
            status = 1;
        }
    }
    return status;
}
