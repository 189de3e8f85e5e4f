#include "client/formats/user_list.h"

#include <fmt/format.h>

#include <random>

#include "client/formats/csv.h"
#include "client/formats/quantities.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

std::string users_in(const std::string& text) {
  std::string users;
  for (const v1::UserSettings& user : client::parse_user_list(text).users)
    users += fmt::format("{}|{}|{}|{} ", user.name(), user.full_name(), user.admin(), user.quota_bytes());
  return users;
}

TEST(UserList, IsTheSameHoweverASpreadsheetSavesIt) {
  for (const char* text : {
           "name,full_name,admin,quota\nada,\"Lovelace, Ada\",yes,1K\nbob,,,\n",
           "\xef\xbb\xbfName;Full Name;Admin;Quota\r\nada;Lovelace, Ada;TRUE;1 KiB\r\nbob;;FALSE;",
           "sep=;\r\"Class of \"\"27\";;\r;;\rquota;admin;username;name\r1024B;x;ada;Lovelace, Ada\r\r;;bob\r",
           "login\tfull-name\temail\tadmin\tquota\t\n ada \t \"Lovelace, Ada\" \ta@b\t1\t1k\t\nbob\n",
       })
    EXPECT_EQ(users_in(text), "ada|Lovelace, Ada|true|1024 bob||false|0 ") << text;
  EXPECT_THAT(client::parse_user_list("name,qouta\nada,1G").ignored_columns, ::testing::ElementsAre("qouta"));
}

TEST(UserList, IsRefusedWithTheLineAndCause) {
  for (const auto& [text, complaint] : {std::pair{"ada\nbob\n", "no row has the heading `name`"},
                                        {"name\n", "no users"},
                                        {"Title\nname\nada\n../bob\n", "line 4: \"../bob\" cannot name a user"},
                                        {"name\nada\n\nADA\n", "line 4: ADA is on line 2 too"},
                                        {"name\nLocal\n", "line 2: the name local is kept"},
                                        {"name,full_name\nada,Lovelace, Ada\n", "line 2: it has 3 cells"},
                                        {"name,full_name\nada,\"Ada\nbob,Bob\n", "line 2: a quote is never closed"},
                                        {"name,full_name\nada,\"A\nL\"\n,Bob\n", "line 4: it has no name"},
                                        {"name,full_name\njose,Jos\xe9\n", "line 2: full_name: the text is not UTF-8"},
                                        {"name,admin\nada,perhaps\n", "line 2: admin: expected yes or no"},
                                        {"name,quota\nada,50\n", "line 2: quota: \"50\" is not a size with its unit"},
                                        {"user,login\nada,al\n", "mean the same"}})
    EXPECT_THAT(failure_of([file = text] { users_in(file); }), mentions("INVALID_INPUT", complaint));
}

TEST(Csv, GivesBackTheCellsThatWereWritten) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> cells(1 + random() % 4);
    for (std::string& cell : cells) {
      for (cell = "a"; random() % 5 != 0;) cell += std::string_view(",;\"'=b").at(random() % 6);
    }
    EXPECT_EQ(client::parse_csv(client::format_csv_row(cells), ',').at(0).cells, cells);
  }
}

TEST(Csv, KeepsTextFromBeingAFormula) {
  EXPECT_EQ(client::format_csv_row({"=A1", " @b", "-2*pi", "+1+1", "-1e-3", "+2", "\t=c", "a;=b", "x\ny"}),
            "'=A1,' @b,'-2*pi,'+1+1,-1e-3,+2,\\x09=c,\"a;=b\",x\\x0ay\n");
}

TEST(Quantities, HaveTheirUsualUnits) {
  EXPECT_EQ(client::parse_bytes("1.5 GiB"), 3 << 29);
  EXPECT_EQ(client::parse_bytes("2GB"), 2'000'000'000);
  EXPECT_EQ(client::parse_seconds("1.5h"), 5400);
  EXPECT_EQ(client::parse_seconds("01:30:05"), 5405);
  EXPECT_EQ(client::parse_seconds("90"), 90);
  for (const char* text : {"", "-1G", "nanG", "1,5G", "1e30P", "G"})
    EXPECT_THAT(failure_of([&] { client::parse_bytes(text); }), mentions("is not a size"));
}

}  // namespace
}  // namespace sim::testing
