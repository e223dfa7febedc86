; Read with the grammar of Bash, once `../syntax.py` has made a function of each test.
(function_definition name: (_) @defines body: (_) @body) @function

(comment) @comment
[(string) (raw_string) (heredoc_body)] @string
(number) @literal
[(word) (variable_name)] @name

; A test fails when any of its commands does.
(command name: (_) @_command (#not-eq? @_command "run") (#not-eq? @_command "skip") (#not-eq? @_command "true")) @failure
(test_command) @failure
(compound_statement (command name: (_) @_skip (#eq? @_skip "skip")) @off)
