#include <cstdio>
#include <map>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    std::map<int, int> counts;
    for (int x : a) counts[x]++;
    answer = counts.size();
    printf("%lld\n", answer);
}
