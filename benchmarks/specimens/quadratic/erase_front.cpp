#include <cstdio>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    while (!a.empty()) {
        answer += a.front();
        a.erase(a.begin());
    }
    printf("%lld\n", answer);
}
