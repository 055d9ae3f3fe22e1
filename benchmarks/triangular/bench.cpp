// Times Eigen's product of a triangular n by n matrix and a vector: ./bench N
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include <Eigen/Core>

int main(int argc, char** argv) {
    const int n = argc > 1 ? std::atoi(argv[1]) : 256;
    // Small whole numbers, so that the order of the sums cannot change the result.
    Eigen::MatrixXf matrix(n, n);
    Eigen::VectorXf in(n), out(n);
    for (int i = 0; i < n * n; ++i) matrix(i) = i % 7;
    for (int i = 0; i < n; ++i) in(i) = i % 5;

    const int calls = 100;
    for (int sample = -1; sample < 5; ++sample) {  // the first warms up
        out.setZero();
        const auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; ++call) {
            out.noalias() += matrix.triangularView<Eigen::Lower>() * in;
        }
        const std::chrono::duration<double, std::micro> taken =
            std::chrono::steady_clock::now() - start;
        if (sample >= 0) std::printf("time_us=%.5f\n", taken.count() / calls);
    }
    std::printf("check=%.0f\n", out.cast<double>().sum());
}
