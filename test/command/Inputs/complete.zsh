# complete.zsh DIRECTORY KEYS: types the keys at a zsh with these completions, and prints the line.
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell 'show() { print -r -- "<$BUFFER>" > line.txt; exit }; zle -N show; bindkey ^T show'
zpty -w shell 'PS1=rea"dy> "'
zpty -r shell ignored '*ready> *'
zpty -w -n shell "${(g::)2}"$'\C-t'
zpty -r shell > /dev/null
cat line.txt
