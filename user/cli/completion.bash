# SPDX-License-Identifier: GPL-2.0-only
# Bash completion. It asks the tool, so a second module's suites are offered too.

# The words that option $1 takes: "on|off" as its argument, or a list that ends its help.
_kbench_values()
{
	sed -z 's/\n \{7,\}/ /g' | sed -n "s/^  .\{4\}$1 //p" | sed 's/ (.*)$//' |
		grep -oE '^[a-z]+(\|[a-z]+)+|([a-z0-9_-]+(, ?| or ))+[a-z0-9_-]+$' |
		sed 's/ or \|[,|]/ /g'
}

_kbench()
{
	local tool=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} words=
	local previous=${COMP_WORDS[COMP_CWORD - 1]} help

	case $COMP_CWORD:$previous in
	1:*)
		words=$({ "$tool" --help | sed -n 's/^  \([a-z_0-9]\+\) .*/\1/p' |
			  grep -vx kbench
			  "$tool" list | sed -n 's/^\(\w\+\):.*/\1/p'; } 2>/dev/null | sort -u)
		;;
	*:-f | *:--function)
		words="all default $("$tool" "$command" -f help 2>/dev/null |
			sed -n 's/^  \(\w\+\) .*/\1/p')"
		;;
	*)
		help=$("$tool" "$command" --help 2>/dev/null)
		if [[ $word == -* ]]; then
			words=$(sed -n 's/^  \(-., \|    \)\(--[a-z_-]\+\).*/\2/p' <<<"$help")
		elif [[ $previous =~ ^--[a-z_-]+$ ]]; then
			words=$(_kbench_values "$previous" <<<"$help")
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _kbench kbench
