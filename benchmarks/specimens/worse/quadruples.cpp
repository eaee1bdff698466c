#include <cstdio>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    for (int p : a)
        for (int q : a)
            for (int r : a)
                for (int s : a) answer += p + q == r + s;
    printf("%lld\n", answer);
}
