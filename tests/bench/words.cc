// A program to compile, and to run: it keeps both the compiler and the standard library busy.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

static std::string make_text(std::mt19937 &random)
{
	std::ostringstream text;

	for (int word = 0; word < 500; word++)
		text << "w" << std::hex << random() % 4096 << (word % 7 ? " " : ", ");
	return text.str();
}

int main(int argc, char **argv)
{
	const std::chrono::duration<double> length(argc > 1 ? std::stod(argv[1]) : 1);
	const auto start = std::chrono::steady_clock::now();
	const std::regex word("w([0-9a-f]+)");
	std::unordered_map<std::string, long> counts;
	std::map<long, std::vector<std::string>> ranks;
	std::mt19937 random(1);

	while (std::chrono::steady_clock::now() - start < length) {
		const std::string text = make_text(random);

		for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
			counts[(*at)[1]]++;
		ranks.clear();
		for (const auto &count : counts)
			ranks[count.second].push_back(count.first);
		for (auto &rank : ranks)
			std::sort(rank.second.begin(), rank.second.end());
	}
	std::cerr << counts.size() << " words\n";
}
