#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    std::vector<int> ends;
    for (int x : a) {
        auto place = std::lower_bound(ends.begin(), ends.end(), x);
        if (place == ends.end()) ends.push_back(x);
        else *place = x;
    }
    answer = ends.size();
    printf("%lld\n", answer);
}
