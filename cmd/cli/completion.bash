# Completion for goal. It needs nothing but bash, and never evaluates what was typed.
_goal_complete() {
	local current=${COMP_WORDS[COMP_CWORD]} line
	local -a asked=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
	[[ ${COMP_WORDS[COMP_CWORD - 1]} == -- ]] && return 0
	[[ $current == -* ]] && asked+=("$current")
	COMPREPLY=()
	while IFS= read -r line; do
		line=${line%%:*}
		[[ $line == "$current"* ]] && COMPREPLY+=("$line")
	done < <("${1/#\~/$HOME}" "${asked[@]}" --generate-shell-completion 2>/dev/null)
	return 0
}
complete -o default -F _goal_complete goal
