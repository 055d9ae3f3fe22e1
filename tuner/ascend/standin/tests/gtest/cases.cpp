// Lists the cases and runs one. tuner/plan/ascendc/suites/program.py asks for that.
#include "cases.h"

#include <unistd.h>

#include "../../host/call.h"
#include "../../host/definition.h"
#include "../../host/json.h"
#include "../operators.h"

namespace standin::tests {
namespace {

struct Instantiation {
    std::string prefix;
    std::string suite;
    std::vector<Parameter> (*parameters)();
};

struct Case {
    std::string name;
    const Declared* declared;
    const void* parameter;
};

// Static initialisers fill these, in any order.
template <class T>
std::vector<T>& all() {
    static std::vector<T> items;
    return items;
}

const void* running_parameter;

std::vector<Case> cases() {
    std::vector<Case> cases;
    for (const Declared& declared : all<Declared>()) {
        const std::string name = std::string(declared.names.suite) + "." + declared.names.own;
        const size_t before = cases.size();
        for (const Instantiation& each : all<Instantiation>()) {
            if (!declared.has_parameter || each.suite != declared.names.suite) continue;
            const std::string start = (each.prefix.empty() ? "" : each.prefix + "/") + name + "/";
            for (const Parameter& parameter : each.parameters()) {
                cases.push_back({start + parameter.name, &declared, parameter.value});
            }
        }
        if (cases.size() == before) cases.push_back({name, &declared, nullptr});
    }
    return cases;
}

bool goes_on() { return !outcome().fatal_failures && !outcome().is_skipped; }

void run(const Case& each) {
    const Declared& declared = *each.declared;
    if (declared.has_parameter && !each.parameter) {
        unsupported("parameters, and got none; a file of them may not have been found");
    }
    running_parameter = each.parameter;
    testing::UnitTest::GetInstance()->current = declared.names;
    for (testing::Environment* environment : all<testing::Environment*>()) environment->SetUp();
    for (const auto set_up : declared.set_up) set_up();
    if (goes_on()) {
        const std::unique_ptr<testing::Test> test(declared.create());
        test->SetUp();
        if (goes_on()) test->TestBody();
        test->TearDown();
    }
    for (const auto tear_down : declared.tear_down) tear_down();
    for (testing::Environment* environment : all<testing::Environment*>()) environment->TearDown();
}

std::string case_json(const Case& each) {
    return json_object({{"name", standin::quoted(each.name)},
                        {"file", standin::quoted(each.declared->file)},
                        {"line", std::to_string(each.declared->line)}});
}

std::string failure_json(const Failure& failure) {
    const Assertion& assertion = failure.assertion;
    std::vector<std::string> expressions;
    for (const char* expression : assertion.expressions) {
        if (expression) expressions.push_back(expression);
    }
    return json_object({{"file", standin::quoted(assertion.file)},
                        {"line", std::to_string(assertion.line)},
                        {"macro", standin::quoted(assertion.macro)},
                        {"expressions", json_array(expressions, standin::quoted)},
                        {"values", json_array(failure.values, standin::quoted)}});
}

}  // namespace

bool declare(const Declared& declared) {
    all<Declared>().push_back(declared);
    return true;
}

bool instantiate(const char* prefix, const char* suite, std::vector<Parameter> (*parameters)()) {
    all<Instantiation>().push_back({prefix, suite, parameters});
    return true;
}

const void* current_parameter() { return running_parameter; }

}  // namespace standin::tests

testing::Environment* testing::AddGlobalTestEnvironment(Environment* environment) {
    return standin::tests::all<Environment*>().emplace_back(environment);
}

testing::UnitTest* testing::UnitTest::GetInstance() {
    static UnitTest instance;
    return &instance;
}

// A request has a working folder and a platform. Then comes `cases`, or else a case's number after
// `failures` or `calls`.
std::string standin::answer(Reader& request) {
    using namespace tests;
    if (chdir(request.text().c_str())) unsupported("a working folder");
    fe::PlatFormInfos::current() = fe::PlatFormInfos(read_platform(request));
    register_defined_functions();
    const std::string kind = request.text();
    if (kind == "cases") return json_array(cases(), case_json);
    if (kind == "calls") keep_calls();
    run(cases().at(request.natural()));
    if (kind == "calls") return calls_json();
    if (outcome().is_skipped && outcome().failures.empty()) return "null";
    return json_array(outcome().failures, failure_json);
}
