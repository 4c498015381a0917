// Tests that pass, fail and end in every way, for GoogleTest. With HIP, also some that use the GPU.
#include <gtest/gtest.h>

#include <csignal>
#include <unistd.h>

TEST(Plain, Passes) { SUCCEED() << "as it should"; }
TEST(Plain, Skips) { GTEST_SKIP() << "no such card"; }
TEST(Plain, Fails) { EXPECT_EQ(1 + 1, 3) << "<a & b>"; }
TEST(Plain, DISABLED_Never) {}

TEST(Ending, Before) {}
TEST(Ending, Skips) { GTEST_SKIP(); }
TEST(Ending, Fails) { EXPECT_TRUE(false); }
TEST(Ending, Here) {
    const std::string how = getenv("END") ?: "";
    if (how == "crash")
        raise(SIGSEGV);
    if (how == "exit")
        exit(0);
    if (how == "hang")
        pause();
}
TEST(Ending, After) {}

TEST(HostDeathTest, Exits) { EXPECT_EXIT(_exit(3), testing::ExitedWithCode(3), ""); }

struct BadSetUp : testing::Test {
    static void SetUpTestSuite() { FAIL(); }
};
TEST_F(BadSetUp, Test) {}

struct Leaves : testing::Test {
    static void TearDownTestSuite() { _exit(0); }
};
TEST_F(Leaves, Afterwards) {}

struct Slow : testing::TestWithParam<int> {};
TEST_P(Slow, Sleeps) { usleep(400000); }
INSTANTIATE_TEST_SUITE_P(Many, Slow, testing::Range(0, 6));

#ifdef __HIP__
#include <hip/hip_runtime.h>

__global__ void store(int *at, int index) { at[index] = 7; }
__global__ void trap() { __builtin_trap(); }
__global__ void spin(volatile int *at) {
    while (*at != 1)
        continue;
}

struct Gpu : testing::Test {
    int *buffer, value = 0;
    void SetUp() override { ASSERT_EQ(hipMalloc(&buffer, 64), hipSuccess); }
    void TearDown() override { hipDeviceSynchronize(); }
};

TEST_F(Gpu, Computes) {
    store<<<1, 1>>>(buffer, 0);
    hipMemcpy(&value, buffer, sizeof value, hipMemcpyDeviceToHost);
    EXPECT_EQ(value, 7);
}
TEST_F(Gpu, ExpectsRefusals) {
    EXPECT_EQ(hipMemset(buffer, 0, 1 << 20), hipErrorInvalidValue);
    store<<<1, 4096>>>(buffer, 0);
    EXPECT_NE(hipGetLastError(), hipSuccess);
    ASSERT_EQ(hipFree(buffer), hipSuccess);
    EXPECT_NE(hipFree(buffer), hipSuccess);
}
TEST_F(Gpu, IgnoresRefusal) { hipMemset(buffer, 0, 1 << 20); }
TEST_F(Gpu, IgnoresLaunch) { store<<<1, 4096>>>(buffer, 0); }
TEST_F(Gpu, IgnoresLaunchAgain) { store<<<1, 4096>>>(buffer, 0); }
TEST_F(Gpu, Faults) { store<<<1, 1>>>(buffer, 16); }
TEST_F(Gpu, Spins) { spin<<<1, 1>>>(buffer); }
TEST_F(Gpu, Last) {}

TEST(GpuDeathTest, Traps) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH((trap<<<1, 1>>>(), hipDeviceSynchronize()), "");
}
#endif

int main(int count, char **words) {
    testing::InitGoogleTest(&count, words);
    auto &listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    return RUN_ALL_TESTS();
}
