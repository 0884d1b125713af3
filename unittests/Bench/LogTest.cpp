// Logs as people save them, and lines that cannot be replayed.

#include "Log/Log.h"
#include "Problem/Text.h"

#include <gmock/gmock.h>

#include <array>

namespace gpuprim::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view execPrefix = "onednn_verbose,v1,primitive,exec,";
constexpr std::string_view transposeFields =
    "cpu,reorder,jit:uni,undef,src:f32::blocked:ab::f0 "
    "dst:f16::blocked:ba::f0,,,2x3,";
constexpr std::string_view transposeRepro =
    "--reorder --sdt=f32 --ddt=f16 --stag=ab --dtag=ba 2x3";

/// Each is `CALLS MILLISECONDS PROBLEM; REMARK...`.
std::vector<std::string> summarizeLog(std::string_view text) {
  std::vector<std::string> rows;
  for (const LogEntry &entry : parseLog(text).entries) {
    std::vector<std::string> parts = entry.getRemarks();
    if (entry.problem)
      parts.insert(parts.begin(), entry.problem->getRepro());
    rows.push_back(
        concat(entry.calls, " ", entry.milliseconds, " ", join(parts, "; ")));
  }
  return rows;
}

std::string summarizeLine(std::string_view fields) {
  return join(summarizeLog(concat(execPrefix, fields, ",1\n")), "\n");
}

TEST(Log, EveryWayOfSavingGivesTheSameEntry) {
  std::string line = concat(execPrefix, transposeFields, "0.25");
  for (const std::string &text :
       {line, line + "\n", "\xEF\xBB\xBF" + line + "\r\n", "caf\xE9\n" + line,
        "epoch 1, 50%\r" + line + "\nloss,0.5\n",
        R"({"log":")" + line + R"(\n","stream":"stdout"})",
        concat("onednn_verbose,v1,1798213529938.489014,primitive,exec,",
               transposeFields, "0.25"),
        concat(execPrefix, transposeFields, "0,25"),
        concat("onednn_verbose,primitive,exec,", transposeFields, "0.25"),
        concat("dnnl_verbose,1798213529938.4,exec,gpu:0,reorder,ocl:any,undef,"
               "src_f32::blocked:ab:f0 dst_f16::blocked:ba:f0,,,2x3,0.25"),
        concat("onednn_verbose,v1,primitive,info,template:timestamp,operation,"
               "primitive,problem_desc,memory_descriptors,exec_time\n"
               "onednn_verbose,v1,graph,info,template:operation,exec_time\n"
               "onednn_verbose,v1,12.5,primitive,exec,reorder,2x3,"
               "src:f32::blocked:ab::f0 dst:f16::blocked:ba::f0,0.25")})
    EXPECT_THAT(summarizeLog(text),
                ElementsAre(concat("1 0.25 ", transposeRepro)))
        << text;
}

TEST(Log, RanksByTheTotalOfExecutions) {
  std::string line = concat(execPrefix, transposeFields, "2\n");
  std::string text = concat(
      execPrefix, "cpu,shuffle,ref,backward_data,data:u8::blocked:ab::f0,,",
      "axis:1 group:2,2x6,3\n", line,
      "onednn_verbose,v1,primitive,create:cache_miss,", transposeFields, "50\n",
      "onednn_verbose,v1,graph,exec,cpu,1,a,b,c,d,e,f,g,9\n", execPrefix,
      "cpu,matmul,gemm,undef,src:f32::blocked:ab::f0,,,2x3:3x4,10\n", line);
  EXPECT_THAT(summarizeLog(text),
              ElementsAre(concat("2 4 ", transposeRepro),
                          "1 3 --shuffle --dir=BWD_D --dt=u8 --tag=ab --axis=1 "
                          "--group=2 --dtag=ab 2x6"));
  Log log = parseLog(text);
  EXPECT_EQ(log.milliseconds, 17);
  EXPECT_EQ(log.entries.front().problem->name, "line2*2");
}

TEST(Log, ACutLineIsNeverReplayed) {
  std::string whole = concat(execPrefix, transposeFields);
  for (size_t size = whole.find(',') + 1; size <= whole.size(); ++size)
    EXPECT_THAT(summarizeLog(whole.substr(0, size)),
                ElementsAre(HasSubstr("not replayed: the line is cut short")))
        << size;
  EXPECT_THAT(summarizeLog(whole.substr(0, whole.size() - 3) + whole + "1"),
              ElementsAre(HasSubstr(transposeRepro), HasSubstr("cut short")));
}

TEST(Log, NamesWhyALineIsNotReplayed) {
  for (auto [dst, rest, cause] : std::vector<std::array<const char *, 3>>{
           {"s8::rnn_packed:::f0", ",,2x3", "its format is opaque"},
           {"s8::blocked:ab::f32:zid1", ",,2x3", "does not write the trailer"},
           {"s8::blocked:ab::f1", ",,2x3", "the mask of its compensation"},
           {"s8:o:blocked:ab::f0", ",,2x3", "padding before its data"},
           {"f9::blocked:ab::f0", ",,2x3", "'f9' is not one of"},
           {"f32::blocked:abc::f0", ",,2x3", "a tag has the wrong rank"},
           {"f32::blocked:ab::f0", "attr-dropout,,2x3",
            "'attr-dropout' is not"},
           {"f32::blocked:ab::f0", "attr-\x1B[2J,,2x3", "'attr-?[2J' is not"},
           {"f32::blocked:ab::f0", ",new:1,2x3", "'new:1' is not known"},
           {"f32::blocked:ab::f0", ",,*x3", "not a shape of known size"},
           {"f32::blocked:ab::f0", ",,2x3:2x3", "wrong number of tensors"}}) {
    std::string row = summarizeLine(concat(
        "cpu,reorder,any,undef,src:f32::blocked:ab::f0 dst:", dst, ",", rest));
    EXPECT_THAT(row, testing::StartsWith("1 1 not replayed: "));
    EXPECT_THAT(row, HasSubstr(cause));
  }
}

TEST(Log, CarriesTrailersAndEngines) {
  EXPECT_EQ(summarizeLine("cpu2gpu,reorder,any,undef,src:f32::blocked:ab::f0 "
                          "dst:s8::blocked:ba::f11:s8m1:zpm2:sa0.5,,,4x4"),
            "1 1 --reorder --sdt=f32 --ddt=s8 --stag=ab --dtag=ba "
            "--attr-scales=src:common:0.5 --oflag=s8s8_comp:1+zp_comp:2 "
            "--cross-engine=cpu2gpu 4x4");
  EXPECT_THAT(summarizeLine("gpu,reorder,any,undef,src:f32::blocked:abdec::f0 "
                            "dst:s8::blocked:abcde::f4,rnn_data_qparams:2:3;,,"
                            "1x1x2x4x2"),
              testing::StartsWith("1 1 --rnn-weights --stag=abdec --dtag=abcde "
                                  "1x1x2x4x2; note: the log omits the mask"));
}

} // namespace
} // namespace gpuprim::bench
